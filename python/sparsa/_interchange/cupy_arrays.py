"""CuPy's dense arrays and sparse matrices."""

from functools import cache
from importlib import import_module
from typing import Any

from .. import _native
from .._names import dtype_of
from .._native import Device, ElementType, Error, Storage
from . import dlpack, scipy_arrays
from .layouts import parts_of
from .numpy_arrays import as_signed

_SPARSE_TYPES = (
    ElementType.i1,
    ElementType.f32,
    ElementType.f64,
    ElementType.c64,
    ElementType.c128,
)


@cache
def _cupy() -> Any:
    return import_module("cupy")


def capsule_of(array: Any) -> object:
    # Work follows CuPy's stream, so there is nothing to wait for.
    return array.__dlpack__(stream=dlpack.NO_STREAM)


def read_dense(array: Any, for_call: bool = False) -> Storage:
    storage = _native.borrow(capsule_of(array)) if array.flags.c_contiguous else None
    if storage is not None:
        return storage
    if array.dtype.kind == "u":
        array = as_signed(array)
    return dlpack.borrow(capsule_of(array.copy("C")))


def read_sparse(matrix: Any, for_call: bool) -> Storage:
    return scipy_arrays.read(matrix, for_call, read_dense)


def release_to_cupy(storage: Storage) -> Any:
    """An array of dense storage that is about to be dropped."""
    # A third of the time of `from_dlpack`, which is much of a small call.
    cupy, (address, size, ordinal) = _cupy(), _native.release_memory(storage)
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, size, storage, ordinal), 0)
    return cupy.ndarray(storage.shape, dtype_of(storage.element_type), memory)


def to_cupy(storage: Storage) -> Any:
    storage = storage.place(Device.cuda, False)
    if storage.is_dense:
        return release_to_cupy(storage)
    if storage.order != 2 or _native.default_index_width(storage.shape, storage.value_count) != 32:
        raise Error(
            f"CuPy has no sparse array of shape {storage.shape} with {storage.value_count} "
            "entries; use entries() or to_torch()"
        )
    if storage.element_type not in _SPARSE_TYPES:
        raise Error(f"CuPy has no sparse matrix of {storage.element_type.name}; use astype first")
    layout, indices, values = parts_of(storage, has_blocks=False)
    make = getattr(import_module("cupyx.scipy.sparse"), f"{layout}_matrix")
    arrays, data = tuple(map(release_to_cupy, indices)), release_to_cupy(values)
    return make((data, arrays) if layout == "coo" else (data, *arrays[::-1]), shape=storage.shape)
