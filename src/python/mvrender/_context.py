"""A context of the library: its lifetime, its use by one thread at a time, and Ctrl-C."""

import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mvrender._errors import Error
from mvrender._library import OptionsStruct, call, library

T = TypeVar("T")


@functools.cache
def _worker(process: int) -> ThreadPoolExecutor:
    """Each process has its own, since a fork keeps no threads."""
    return ThreadPoolExecutor(1, "mvrender")


def _destroy(handle: int, process: int) -> None:
    if process == os.getpid():
        library.mvrender_destroy(handle)


class Context:
    def __init__(self, options: OptionsStruct) -> None:
        self._handle: int = call(library.mvrender_create, options)
        self._process = os.getpid()
        self._in_use, self._closing = threading.Lock(), threading.Lock()
        self._destroy = weakref.finalize(self, _destroy, self._handle, self._process)
        # At exit, a daemon thread may still be drawing.
        self._destroy.atexit = False  # type: ignore[misc]

    @contextlib.contextmanager
    def use(self) -> Iterator[int]:
        """Gives the handle to this thread alone."""
        if self._process != os.getpid():
            raise Error("this renderer was made before a fork; make a new one in this process")
        with self._in_use:
            if not self._destroy.alive:
                raise Error("this renderer is closed")
            yield self._handle

    def run(self, work: Callable[[int], T], is_brief: bool = False) -> T:
        """Does long work with the handle, in a way that Ctrl-C can stop.

        Python handles signals only in the main thread, and only outside the library. So that thread
        waits for another, unless the work `is_brief` and so not worth the two wake-ups.
        """

        def work_alone() -> T:
            with self.use() as handle:
                return work(handle)

        with self.use() as handle:
            library.mvrender_set_cancelled(handle, False)
            if is_brief or threading.current_thread() is not threading.main_thread():
                return work(handle)
        try:
            return _worker(self._process).submit(work_alone).result()
        except Error:
            raise
        except BaseException:
            self.cancel()
            _worker(self._process).submit(bool).result()  # the work has then let go of the arrays
            raise

    def cancel(self) -> None:
        with self._closing:
            if self._destroy.alive:
                library.mvrender_set_cancelled(self._handle, True)

    def close(self) -> None:
        if self._process == os.getpid():
            with self._in_use, self._closing:
                self._destroy()
