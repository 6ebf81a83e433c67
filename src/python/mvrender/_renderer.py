"""Drawing scenes."""

import ctypes
import itertools
import os
import time
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from mvrender._arrays import LentArray, is_array, lend
from mvrender._context import Context
from mvrender._errors import Error, Remark
from mvrender._library import (
    OptionsStruct,
    PictureStruct,
    c_number,
    c_text,
    call,
    library,
    read_message,
)
from mvrender._picture import Picture
from mvrender._scene import to_json

Backend = Literal["auto", "cuda", "cpu"]

_BRIEF_SECONDS = 0.02


class Renderer:
    """Keeps a scene loaded on a device, so that a change redoes only what it affects.

    `scene` is a dict with a scene's keys, in which a volume may have an array as its "data". It may
    also be the path of a scene. For a quick look it is an array, a nibabel or SimpleITK image, the
    path of a volume, or a list of those.

    The options are the command's. `cache_bytes` is memory for volumes that the scene has ceased to
    name.
    """

    def __init__(
        self,
        scene: object,
        *,
        backend: Backend = "auto",
        exact: bool = False,
        threads: int = 0,
        device: int = 0,
        max_device_bytes: int = 0,
        cache_bytes: int = 0,
        root: str | os.PathLike[str] | None = None,
    ) -> None:
        options = OptionsStruct(
            c_text(backend),
            c_number("device", device),
            c_number("threads", threads),
            exact,
            c_number("max_device_bytes", max_device_bytes, 2**63),
            c_number("cache_bytes", cache_bytes, 2**63),
            None if root is None else c_text(root),
        )
        self._context = Context(options)
        self._arrays: dict[bytes, LentArray] = {}
        self._versions = itertools.count(1)
        # The frame that was last drawn, if that was brief and only the camera has changed since.
        self._brief_frame: int | None = None
        self.load(scene)

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the device, the threads and the arrays."""
        self._context.close()
        self._arrays.clear()

    def _lend(self, handle: int, value: object, number: str) -> str:
        """A volume is named after its array, less the ending, so a new version keeps that name."""
        name = f"array{number}.v{next(self._versions)}"
        lent = self._arrays[name.encode()] = lend(value)
        call(library.mvrender_set_array, handle, name.encode(), lent.struct)
        return name

    def _drop_unused_arrays(self, handle: int) -> None:
        for name in list(self._arrays):
            if not library.mvrender_names_array(handle, name):
                call(library.mvrender_set_array, handle, name, None)
                del self._arrays[name]

    def _write(self, function: Any, value: object, *path: str) -> None:
        """Gives the library a whole scene, or the value at a path."""
        with self._context.use() as handle:
            try:
                text = to_json(value, "".join(path), lambda *array: self._lend(handle, *array))
                call(function, handle, *map(c_text, path), text)
            finally:
                if not "".join(path).startswith("camera."):  # a large scene is slow to search
                    self._drop_unused_arrays(handle)

    def _path_of(self, handle: int, source: object, number: int) -> bytes:
        if isinstance(source, str | os.PathLike):
            return c_text(source)
        if is_array(source):
            return self._lend(handle, source, str(number)).encode()
        raise Error(
            f"expected a scene, a path, an array or an image, found a value of type {type(source).__name__}"
        )

    def load(self, scene: object) -> None:
        """Replaces the scene, and keeps the device."""
        self._brief_frame = None
        if isinstance(scene, Mapping):
            self._write(library.mvrender_set_scene, scene)
            return
        sources = scene if isinstance(scene, list | tuple) else [scene]
        try:
            with self._context.use() as handle:
                found = [self._path_of(handle, one, number) for number, one in enumerate(sources)]
            paths = (ctypes.c_char_p * len(found))(*found)
            self._context.run(lambda handle: call(library.mvrender_open, handle, paths, len(paths)))
        finally:
            with self._context.use() as handle:
                self._drop_unused_arrays(handle)

    def set(self, path: str, value: object) -> None:
        """Changes the scene as --set does. None removes a key.

        After an array's values have changed, set it again before the next picture.
        """
        if not path.startswith("camera."):
            self._brief_frame = None
        self._write(library.mvrender_set, value, path)

    @property
    def frame_count(self) -> int:
        """How many frames the scene has, which is 1 unless it has `frames`."""
        with self._context.use() as handle:
            return int(call(library.mvrender_count_frames, handle))

    def _draw(self, frame: int) -> Picture:
        def work(handle: int) -> tuple[Picture, list[bytes]]:
            struct = PictureStruct()
            call(library.mvrender_prepare, handle, c_number("frame", frame), struct)
            stored = np.dtype(f">u{struct.bit_depth // 8}")
            pixels = np.empty((struct.height, struct.width, struct.channels), stored)
            struct.pixels = pixels.ctypes.data
            call(library.mvrender_render, handle, frame, struct)
            remarks: list[bytes] = []
            while remark := library.mvrender_remark(handle, len(remarks)):
                remarks.append(remark)
            return Picture(pixels.astype(stored.newbyteorder("="), copy=False), struct.dpi), remarks

        start = time.monotonic()
        picture, remarks = self._context.run(work, self._brief_frame == frame)
        self._brief_frame = frame if time.monotonic() - start < _BRIEF_SECONDS else None
        for remark in remarks:
            warnings.warn(read_message(remark), Remark, stacklevel=3)
        return picture

    def render(self, frame: int = 0) -> Picture:
        """Draws the scene, or one of its frames, counted from 0."""
        return self._draw(frame)

    def cancel(self) -> None:
        """Makes a `render` that another thread has under way raise an Error with code 1."""
        self._context.cancel()


# The renderers that `render` has finished with, by process and options. Starting CUDA is slow.
_idle: dict[tuple[object, ...], Renderer] = {}


def render(
    scene: object,
    *,
    size: tuple[int, int] | None = None,
    set: Mapping[str, object] | None = None,
    frame: int = 0,
    backend: Backend = "auto",
    exact: bool = False,
    threads: int = 0,
    device: int = 0,
) -> Picture:
    """Draws one picture of anything that Renderer takes.

    `size` is the width and the height, and `set` maps paths to values, as in Renderer.set. The
    device stays started for the next call.
    """
    key = (os.getpid(), backend, exact, threads, device)
    renderer = _idle.pop(key, None) or Renderer(
        {}, backend=backend, exact=exact, threads=threads, device=device
    )
    try:
        renderer.load(scene)
        for path, value in (set or {}).items():
            renderer.set(path, value)
        if size is not None:
            renderer.set("image.size", size)
        return renderer._draw(frame)
    finally:
        renderer.load({})
        _idle[key] = renderer
