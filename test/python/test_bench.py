"""The benchmark's checks accept right results and refuse wrong ones."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[2])
    arrays, inputs, kernels, ours, page, references = (
        import_module(f"bench.{name}")
        for name in ("arrays", "inputs", "kernels", "ours", "page", "references")
    )

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")
MATRIX_KERNELS = [kernel for kernel in kernels.KERNELS if kernel.takes is arrays.Csr]


@pytest.fixture(params=["numpy", "torch"])
def matrix(request):
    """It has empty rows. PyTorch takes the paths of the GPU, and every check takes many chunks."""
    pytest.importorskip(request.param)
    library = arrays.NumpyArrays() if request.param == "numpy" else arrays.TorchArrays("cpu")
    library.chunk = 1000
    library.seed(0)
    return inputs.rmat(6, 4, library)


@pytest.mark.parametrize("kernel", MATRIX_KERNELS, ids=lambda kernel: kernel.name)
def test_a_check_notices_one_value_that_is_off_by_a_hundredth(kernel, matrix):
    problem = kernel.pose(kernel, matrix.arrays, matrix)
    _, prepare = next(ours.Sparsa(None, matrix.arrays, {}).offers(problem))
    contender = prepare()
    result = contender.result(contender.run())
    if problem.output is None:
        values = result.values if isinstance(result, arrays.Csr) else result.data
    else:
        result = values = result * 1
    assert problem.check(result) <= 1
    values[np.nan_to_num(np.asarray(values), neginf=0).argmax()] *= 1.01
    assert problem.check(result) > 1


@pytest.mark.parametrize(
    ("coordinates", "values", "is_right"),
    [
        ([0, 2], [2, 4], True),
        ([0, 1, 2], [2, 0, 4], True),
        ([2, 0], [4, 2], False),
        ([0, 2, 2], [2, 0, 4], False),
        ([0], [2], False),
        ([0, 2, 3], [2, 4, 1e-9], False),
        ([0, 2], [2, np.nan], False),
    ],
)
def test_a_sparse_result_must_be_sorted_and_whole(coordinates, values, is_right):
    def row(coordinates, values):
        parts = ([0, len(values)], coordinates, values)
        return arrays.Csr(arrays.NumpyArrays(), (1, 4), *map(np.array, parts))

    operand = row([0, 2], [1, 2])
    check = references.sparse_check(operand.arrays, references.sparse_sum(operand, operand))
    assert (check(row(coordinates, values)) <= 1) == is_right


def test_the_page_shows_scaling_of_a_run_without_peers():
    case = {"machine": "CPU", "scale": 1, "kernel": "add", "input": "rmat", "ratio": None}
    rows = [case | {"threads": n, "seconds": {"sparsa": time}} for n, time in ((1, 6), (4, 2))]
    (table,) = page.tables(rows)
    assert table.splitlines()[-1] == "| add | 1 | 1.00 | 3.00 |"
