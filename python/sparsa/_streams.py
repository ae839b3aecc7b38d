"""The CUDA stream on which the caller's array library works."""

from collections.abc import Callable
from sys import modules

# Known once PyTorch uses the GPU. The public `current_stream` takes longer than a kernel's launch.
_torch_stream: Callable[[int], int] | None = None


def library_stream() -> int:
    """PyTorch's current stream unless that is the default one, else CuPy's. Imports neither."""
    global _torch_stream
    try:
        if _torch_stream is None and "torch" in modules and modules["torch"].cuda.is_initialized():
            _torch_stream = modules["torch"]._C._cuda_getCurrentRawStream
        stream = 0 if _torch_stream is None else _torch_stream(-1)
        if not stream and (cupy := modules.get("cupy")) is not None:
            stream = cupy.cuda.get_current_stream().ptr
    except (AttributeError, RuntimeError):
        # The library is still being imported, or finds no GPU, so it has no work on any stream.
        return 0
    return stream
