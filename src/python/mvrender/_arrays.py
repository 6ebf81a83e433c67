"""Describes other packages' arrays and images to the library, without importing those packages."""

import ctypes
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mvrender._errors import Error
from mvrender._library import MAX_AXES, ArrayStruct

_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}


@dataclass
class LentArray:
    struct: ArrayStruct
    owner: object  # keeps the values alive


def _is_nibabel_image(value: object) -> bool:
    return hasattr(value, "dataobj") and hasattr(value, "affine")


def _is_simpleitk_image(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("SimpleITK"), "Image", ()))


def is_array(value: object) -> bool:
    if isinstance(value, np.generic):
        return False
    return (
        hasattr(value, "__array__")
        or _is_nibabel_image(value)
        or _is_simpleitk_image(value)
        or hasattr(value, "__cuda_array_interface__")
    )


def _describe(interface: dict[str, Any]) -> ArrayStruct:
    """Takes NumPy's array interface or CUDA's, which have the same keys."""
    dtype, shape = np.dtype(interface["typestr"]), interface["shape"]
    if dtype.kind not in "biuf" or dtype.itemsize > 8 or not dtype.isnative:
        raise Error(
            f"an array of {dtype} cannot be drawn; convert it to integers, or to floats of up to "
            "64 bits"
        )
    struct = ArrayStruct(interface["data"][0], axis_count=len(shape), shape=shape[:MAX_AXES])
    struct.type = b"uint8" if dtype.kind == "b" else dtype.name.encode()
    if strides := interface.get("strides"):
        struct.strides = (ctypes.c_ssize_t * len(strides))(*strides)
    return struct


def _lend_from_host(value: object, affine: NDArray[Any] | None = None) -> LentArray:
    array = np.asarray(value)
    if array.dtype.kind == "f" and array.itemsize == 2:
        array = array.astype(np.float32)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    struct = _describe(array.__array_interface__)
    if affine is not None:
        struct.affine = (ctypes.c_double * 12)(*affine[:3].flat)
    return LentArray(struct, array)


def _lend_from_device(value: Any) -> LentArray:
    interface = value.__cuda_array_interface__
    struct = _describe(interface)
    struct.is_on_device, struct.stream = True, interface.get("stream")
    return LentArray(struct, value)


def _with_channels_first(voxels: NDArray[Any]) -> NDArray[Any]:
    """Turns [..., x, channel] into a scan's [channel, time, z, y, x]."""
    return np.moveaxis(voxels[(np.newaxis,) * (5 - voxels.ndim)], -1, 0)


def _lend_nibabel_image(image: Any) -> LentArray:
    voxels = np.asanyarray(image.dataobj)
    if isinstance(voxels, np.memmap):  # its file may be cut short
        voxels = np.array(voxels)
    voxels = voxels.T
    if voxels.dtype.names:
        voxels = _with_channels_first(np.stack([voxels[name] for name in voxels.dtype.names], -1))
    affine = image.header.get_best_affine() if image.affine is None else image.affine
    unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
    return _lend_from_host(voxels, affine * _MILLIMETRES.get(unit, 1))


def _lend_simpleitk_image(image: Any) -> LentArray:
    # A view of its voxels would dangle once the image is changed in place.
    voxels = sys.modules["SimpleITK"].GetArrayFromImage(image)
    if image.GetNumberOfComponentsPerPixel() > 1:
        voxels = _with_channels_first(voxels)
    count = image.GetDimension()
    spatial = min(count, 3)
    axes = np.reshape(image.GetDirection(), (count, count)) * image.GetSpacing()
    to_lps = np.eye(4)
    to_lps[:spatial, :spatial] = axes[:spatial, :spatial]
    to_lps[:spatial, 3] = image.GetOrigin()[:spatial]
    return _lend_from_host(voxels, to_lps * [[-1], [-1], [1], [1]])


def lend(value: Any) -> LentArray:
    if _is_nibabel_image(value):
        return _lend_nibabel_image(value)
    if _is_simpleitk_image(value):
        return _lend_simpleitk_image(value)
    if hasattr(value, "detach"):  # a tensor that takes part in a gradient shares no values
        value = value.detach()
    if str(getattr(value, "dtype", "")).endswith("float16"):
        value = value.float() if hasattr(value, "float") else value.astype("float32")
    if hasattr(value, "__cuda_array_interface__"):
        return _lend_from_device(value)
    return _lend_from_host(value)
