"""PyTorch's tensors, in the strided layout and the five sparse ones."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from .. import _native
from .._native import Error, Storage
from . import dlpack
from .layouts import compressed_format, coordinate_format, parts_of


@cache
def _torch() -> Any:
    return import_module("torch")


def capsule_of(tensor: Any) -> object:
    """Unlike `__dlpack__`, this makes no stream wait for another."""
    try:
        return _torch().to_dlpack(tensor)
    except (RuntimeError, BufferError, ValueError) as error:
        raise Error(
            f"a {tensor.dtype} tensor on {tensor.device} cannot be read: {error}; "
            "pass one that holds plain values on the CPU or a CUDA device"
        ) from None


def read(tensor: Any, for_call: bool = False) -> Storage:
    torch = _torch()
    # What is kept must hold the memory even if the tensor is given other data, and not its graph.
    if tensor.layout is not torch.strided:
        return _read_sparse(torch, tensor.detach(), for_call)
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.detach().resolve_conj().resolve_neg()
    storage = _native.borrow(capsule_of(tensor if for_call else tensor.detach()))
    if storage is not None:
        return storage
    tensor = tensor.detach()
    wider = {torch.uint8: torch.int16, torch.uint16: torch.int32, torch.uint32: torch.int64}
    dtype = wider.get(tensor.dtype, tensor.dtype)
    copy = tensor.to(dtype, copy=True, memory_format=torch.contiguous_format)
    return dlpack.borrow(capsule_of(copy))


def _read_sparse(torch: Any, tensor: Any, for_call: bool) -> Storage:
    layout, shape = tensor.layout, tuple(tensor.shape)
    if layout is torch.sparse_coo:
        if tensor.sparse_dim() == 0:
            return read(tensor.to_dense())
        # The public accessors refuse a tensor that is not coalesced.
        indices, values = tensor._indices().unbind(), tensor._values()
        format = coordinate_format(tensor.sparse_dim(), tensor.dense_dim())
    else:
        by_rows = layout in (torch.sparse_csr, torch.sparse_bsr)
        if not by_rows and layout not in (torch.sparse_csc, torch.sparse_bsc):
            raise Error(f"a tensor of layout {layout} cannot be read; use its to_dense()")
        positions, coordinates = compressed_indices(tensor)
        values, batch = tensor.values(), positions.ndim - 1
        has_blocks = layout in (torch.sparse_bsr, torch.sparse_bsc)
        block = tuple(values.shape[batch + 1 : batch + 3]) if has_blocks else (1, 1)
        if batch:
            positions = _joined_positions(torch, positions, coordinates.shape[-1])
            coordinates = coordinates.reshape(-1)
        indices = (positions, coordinates)
        format = compressed_format(by_rows, block, batch, tensor.dense_dim())
    arrays = [read(array, True) for array in indices]
    return _native.adopt(format, shape, arrays, read(values, for_call), for_call)


def compressed_indices(tensor: Any) -> tuple[Any, Any]:
    """Positions and coordinates, by rows or by columns."""
    if tensor.layout in (_torch().sparse_csr, _torch().sparse_bsr):
        return tensor.crow_indices(), tensor.col_indices()
    return tensor.ccol_indices(), tensor.row_indices()


def _joined_positions(torch: Any, positions: Any, count: int) -> Any:
    """One series of positions for a batch of matrices, each of which has `count` entries."""
    rows = positions.flatten(0, -2).long()
    if rows.shape[1] == 0 or rows[:, 0].any() or (rows[:, -1] != count).any():
        raise Error(f"the positions of each matrix in the batch must run from 0 to {count}")
    starts = count * torch.arange(len(rows) + 1, device=rows.device)
    return torch.cat([(rows[:, :-1] + starts[:-1, None]).reshape(-1), starts[-1:]])


def torch_view(storage: Storage) -> Any:
    """A tensor over the memory of dense storage."""
    return _torch().from_dlpack(_native.capsule(storage))


def release_to_torch(storage: Storage) -> Any:
    """A tensor of dense storage that is about to be dropped."""
    # The public `from_dlpack` ends here too, after looking for a method that a capsule lacks.
    return _torch()._C._from_dlpack(_native.release_capsule(storage))


def to_torch(storage: Storage, copy: bool) -> Any:
    torch = _torch()

    def values_of(dense: Storage) -> Any:
        return release_to_torch(dense.place(dense.device, True)) if copy else torch_view(dense)

    if storage.is_dense:
        return values_of(storage)
    layout, indices, values = parts_of(storage)
    # Always copies, since a store into them would spoil a validated pattern.
    arrays = [release_to_torch(array).long() for array in indices]
    if layout == "coo":
        arrays = [torch.stack(arrays)]
    return sparse_tensor(
        getattr(torch, f"sparse_{layout}"), storage.shape, arrays, values_of(values)
    )


def sparse_tensor(layout: Any, shape: Sequence[int], indices: Sequence[Any], values: Any) -> Any:
    """Of index arrays that are known to be valid, sorted and without duplicates."""
    torch = _torch()
    # PyTorch 2.11 warns of unchecked indices even under `check_invariants=False`.
    with torch.sparse.check_sparse_tensor_invariants(False):
        if layout is torch.sparse_coo:
            return torch.sparse_coo_tensor(*indices, values, shape, is_coalesced=True)
        return torch.sparse_compressed_tensor(
            *indices, values, shape, layout=layout, device=indices[0].device
        )
