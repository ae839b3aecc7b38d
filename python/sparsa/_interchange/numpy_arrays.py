"""NumPy's arrays, and whatever NumPy can make one of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._names import EXTENSION_TYPES, dtype_of, element_type_of
from .._native import Error, Storage


def as_signed(array: Any) -> Any:
    """A NumPy or CuPy array of unsigned integers, in the next wider signed type."""
    if array.itemsize == 8 and array.size and int(array.max()) >= 1 << 63:
        raise Error(f"the uint64 value {array.max()} does not fit int64; convert it to float64")
    return array.astype(f"int{min(16 * array.itemsize, 64)}")


def from_numpy(array: NDArray[Any], for_call: bool = False) -> Storage:
    storage = _native.borrow(array)
    if storage is not None:
        return storage
    if array.dtype.kind == "u":
        array = as_signed(array)
    element_type = element_type_of(array.dtype)
    array = np.require(array, dtype_of(element_type), ["C", "A"])
    if element_type in EXTENSION_TYPES:
        array = array.view(f"u{array.itemsize}")
    storage = _native.borrow(array, element_type)
    if storage is None:
        raise Error(f"an array of {array.dtype} with strides {array.strides} cannot be read")
    return storage


def read_array_like(obj: Any, for_call: bool = False) -> Storage:
    array = np.asarray(obj)
    if array.dtype.kind in "OSU":
        raise Error(f"this {type(obj).__name__} is not an array of numbers; pass one that is")
    if hasattr(obj, "filled") and hasattr(obj, "mask") and np.any(obj.mask):
        raise Error("the array has masked elements; give them a value with its method filled")
    return from_numpy(array)


def numpy_view(storage: Storage) -> NDArray[Any]:
    """A read-only array over the host memory of dense storage."""
    return _with_dtype(_native.view(storage), storage)


def release_to_numpy(storage: Storage) -> NDArray[Any]:
    """A writable array of dense storage that is about to be dropped."""
    return _with_dtype(_native.release(storage), storage)


def _with_dtype(array: NDArray[Any], storage: Storage) -> NDArray[Any]:
    """Undoes the passing of an extension type as its bits, and of `int64` as `longlong`."""
    return array.view(dtype_of(storage.element_type)) if array.dtype.kind in "ui" else array
