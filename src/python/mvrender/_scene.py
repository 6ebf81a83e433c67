"""Turns Python values into a scene's JSON, in which a name stands for each volume's array."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from mvrender._arrays import is_array
from mvrender._errors import Error

# Takes an array and the number of its volume, and returns the array's name.
NameArray = Callable[[object, str], str]


def _inline(array: Any, path: str) -> object:
    """Every array but a volume's, such as a matrix or the points of geometry, becomes lists."""
    if not hasattr(array, "tolist"):
        raise Error(f"{path}: a scene cannot hold a value of type {type(array).__name__}")
    return array.tolist()


def _plain(value: object, path: str, name_array: NameArray) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        raise Error(f"{path}: expected a finite number, found {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        below = f"{path}." if path else ""
        return {str(key): _plain(item, f"{below}{key}", name_array) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, f"{path}.{index}", name_array) for index, item in enumerate(value)]
    # Indices follow `data` in keyframes.
    if re.search(r"(^|\.)data(\.\d+)*$", path) and is_array(value):
        number = re.search(r"volumes\.(\d+)\.", path)
        return name_array(value, number[1] if number else "")
    return _inline(value, path)


def to_json(value: object, path: str, name_array: NameArray) -> bytes:
    """`path` is where the value goes in the scene, and is empty for a whole scene."""
    plain = _plain(value, path, name_array)
    try:
        text = json.dumps(plain, ensure_ascii=False, allow_nan=False)
        return text.encode(errors="surrogateescape")
    except (TypeError, ValueError) as error:
        raise Error(f"{path or 'the scene'}: {error}") from None
