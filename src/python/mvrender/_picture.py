"""A picture that has been drawn."""

import ctypes
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvrender._library import PictureStruct, c_text, call, library


class Picture:
    """Pixels, which numpy.asarray gives as [row, column, channel], from the top down.

    They are RGB, or RGBA if the background is not opaque. Their type is uint8, or uint16 for an
    `image.bit_depth` of 16. A notebook shows the picture.
    """

    def __init__(self, pixels: NDArray[Any], dpi: float = 0) -> None:
        self._pixels, self._dpi = pixels, dpi

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self._pixels.shape[1], self._pixels.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return (np.array if copy else np.asarray)(self._pixels, dtype)

    def __repr__(self) -> str:
        return f"<mvrender.Picture of {self.size[0]} x {self.size[1]} pixels>"

    def _call(self, function: Any, argument: object) -> Any:
        rows = np.ascontiguousarray(self._pixels, self._pixels.dtype.newbyteorder(">"))
        height, width, channels = rows.shape
        stride, bits = rows.nbytes // height, 8 * rows.itemsize
        struct = PictureStruct(width, height, channels, bits, self._dpi, stride, rows.ctypes.data)
        return call(function, struct, argument)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the PNG that the command would. The file appears whole or not at all."""
        self._call(library.mvrender_write_png, c_text(path))

    def to_png(self) -> bytes:
        """Returns the bytes of that PNG."""
        size = ctypes.c_size_t()
        address = self._call(library.mvrender_encode_png, size)
        try:
            return ctypes.string_at(address, size.value)
        finally:
            library.mvrender_free(address)

    def _repr_png_(self) -> bytes:
        return self.to_png()
