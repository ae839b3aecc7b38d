"""Rows of every length, on either side of each count of lanes, batch and piece."""

import numpy as np
import pytest
import sparsa
from test_assembly import with_rows

LENGTHS = [0, 1, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64, 65, 128, 129, 0, 257, 513, 1025, 4096, 4097, 2]
COLUMNS = 4200


def evaluate(text, schedule, device, format="csr", dtype=np.float64, **shapes):
    rng = np.random.default_rng(0)
    A = with_rows(LENGTHS, COLUMNS, 0, dtype)
    dense = {name: rng.integers(-3, 4, shape).astype(dtype) for name, shape in shapes.items()}
    tensors = {name: sparsa.asarray(array, device=device) for name, array in dense.items()}
    function = sparsa.compile(text, schedule=schedule)
    with sparsa.record() as activity:
        result = function(A=sparsa.asarray(A, format=format, device=device), **tensors)
    return result.to_numpy(), A.toarray(), dense, activity.choices[0]


@pytest.mark.gpu
@pytest.mark.parametrize("schedule", ["", "block=32", "block=1024", "grain=16"])
@pytest.mark.parametrize(
    ("format", "dtype"), [("csr", np.float32), ("coo", np.int16), ("dcsr", np.complex128)]
)
def test_short_rows_share_a_block(schedule, format, dtype):
    text = "y(i) = A(i,j) * x(j)"
    result, A, dense, choice = evaluate(text, schedule, "cuda", format, dtype, x=COLUMNS)
    assert "shared by short rows" in choice
    np.testing.assert_array_equal(result, A @ dense["x"])


@pytest.mark.gpu
def test_a_softmax_reduces_several_totals_in_one_block():
    text = """
    m(i) = max[j](stored(A(i,j), A(i,j)))
    P(i,j) = stored(A(i,j), exp(A(i,j) - m(i)))
    z(i) = P(i,j)
    y(i) = stored(P(i,j), P(i,j) / z(i)) * x(j)
    """
    result, A, dense, choice = evaluate(text, "", "cuda", x=COLUMNS)
    weights = np.exp(A) * (A != 0)
    assert "shared by short rows" in choice
    np.testing.assert_allclose(
        result, weights @ dense["x"] / np.maximum(weights.sum(1), 1), atol=1e-12
    )


@pytest.mark.parametrize("schedule", ["", "cut=position,grain=20", "cut=coordinate"])
@pytest.mark.parametrize("width", [32, 128])
def test_a_last_batch_counts_each_entry_once(device, schedule, width):
    shapes = {"X": (COLUMNS, width)}
    result, A, dense, _ = evaluate(
        "Y(i,k) = A(i,j) * X(j,k)", schedule, device, dtype=np.float32, **shapes
    )
    np.testing.assert_array_equal(result, A @ dense["X"])
    shapes["U"] = (len(LENGTHS), width)
    result, A, dense, _ = evaluate(
        "C(i,j) = A(i,j) * U(i,k) * X(j,k)", schedule, device, dtype=np.float32, **shapes
    )
    np.testing.assert_array_equal(result, A * (dense["U"] @ dense["X"].T))


@pytest.mark.parametrize("schedule", ["", "cut=position,grain=3"])
@pytest.mark.parametrize("format", ["bsr:3x3", "bsr:4x16"])
def test_blocks_may_overhang_their_matrix(device, schedule, format):
    def run(text, **shapes):
        return evaluate(text, schedule, device, format, np.float32, **shapes)[:3]

    result, A, dense = run("y(i) = A(i,j) * x(j)", x=COLUMNS)
    np.testing.assert_array_equal(result, A @ dense["x"])
    result, A, dense = run("Y(i,k) = A(i,j) * X(j,k)", X=(COLUMNS, 8))
    np.testing.assert_array_equal(result, A @ dense["X"])
    result, A, dense = run("C(i,j) = A(i,j) * U(i,k) * X(j,k)", X=(COLUMNS, 8), U=(len(LENGTHS), 8))
    np.testing.assert_array_equal(result, A * (dense["U"] @ dense["X"].T))


def test_pieces_of_rows_add_atomically_to_one_number(device):
    text, schedule = "s = x(i) * A(i,j) * z(j)", "cut=position,combine=atomic"
    result, A, dense, _ = evaluate(text, schedule, device, x=len(LENGTHS), z=COLUMNS)
    assert result == dense["x"] @ A @ dense["z"]
