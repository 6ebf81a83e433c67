"""Loads libmvrender, and declares what mvrender.h does. ctypes releases the GIL during a call."""

import ctypes
import os
import re
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

from mvrender._errors import Error

MAX_AXES = 8


class ErrorStruct(ctypes.Structure):
    _fields_ = [("fault", c_int), ("message", ctypes.c_char * 2048)]


class OptionsStruct(ctypes.Structure):
    _fields_ = [
        ("backend", c_char_p),
        ("device", c_int),
        ("threads", c_int),
        ("exact", c_bool),
        ("max_device_bytes", c_size_t),
        ("cache_bytes", c_size_t),
        ("root", c_char_p),
    ]


class ArrayStruct(ctypes.Structure):
    _fields_ = [
        ("values", c_void_p),
        ("type", c_char_p),
        ("axis_count", c_int),
        ("shape", c_size_t * MAX_AXES),
        ("strides", POINTER(c_ssize_t)),
        ("affine", POINTER(c_double)),
        ("is_on_device", c_bool),
        ("stream", c_void_p),
    ]


class PictureStruct(ctypes.Structure):
    _fields_ = [
        ("width", c_int),
        ("height", c_int),
        ("channels", c_int),
        ("bit_depth", c_int),
        ("dpi", c_double),
        ("stride", c_size_t),
        ("pixels", c_void_p),
    ]


_CONTEXT, _ERROR, _PICTURE = c_void_p, POINTER(ErrorStruct), POINTER(PictureStruct)

# Each function's result, and then its parameters.
_FUNCTIONS: dict[str, list[Any]] = {
    "version": [c_char_p],
    "create": [_CONTEXT, POINTER(OptionsStruct), _ERROR],
    "destroy": [None, _CONTEXT],
    "set_scene": [c_bool, _CONTEXT, c_char_p, _ERROR],
    "open": [c_bool, _CONTEXT, POINTER(c_char_p), c_size_t, _ERROR],
    "set": [c_bool, _CONTEXT, c_char_p, c_char_p, _ERROR],
    "set_array": [c_bool, _CONTEXT, c_char_p, POINTER(ArrayStruct), _ERROR],
    "names_array": [c_bool, _CONTEXT, c_char_p],
    "count_frames": [c_int, _CONTEXT, _ERROR],
    "prepare": [c_bool, _CONTEXT, c_int, _PICTURE, _ERROR],
    "render": [c_bool, _CONTEXT, c_int, _PICTURE, _ERROR],
    "remark": [c_char_p, _CONTEXT, c_size_t],
    "set_cancelled": [None, _CONTEXT, c_bool],
    "write_png": [c_bool, _PICTURE, c_char_p, _ERROR],
    "encode_png": [c_void_p, _PICTURE, POINTER(c_size_t), _ERROR],
    "free": [None, c_void_p],
}

PATH = Path(os.environ.get("MVRENDER_LIBRARY") or Path(__file__).with_name("libmvrender.so"))
PATH = PATH.absolute()


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(PATH))
    except OSError as error:
        raise ImportError(
            f"mvrender cannot load its library ({error}); install the package with pip, or set "
            "MVRENDER_LIBRARY to a build's libmvrender.so"
        ) from None
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"mvrender_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


def read_message(message: bytes) -> str:
    """Leaves out the versions in arrays' names, or Python would not see that a warning repeats."""
    return re.sub(r"\b(array\d*)\.v\d+\b", r"\1", message.decode(errors="replace"))


def call(function: Any, *arguments: object) -> Any:
    """Calls a function that ends with an error parameter, and raises that error."""
    error = ErrorStruct()
    if result := function(*arguments, error):
        return result
    raise Error(read_message(error.message), error.fault)


def c_text(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{text!r} has a NUL character")
    return encoded


def c_number(name: str, number: int, limit: int = 2**31) -> int:
    """ctypes would wrap a number that is out of range."""
    if not 0 <= number < limit:
        raise Error(f"{name}: expected a whole number from 0 to {limit - 1}, found {number}")
    return number
