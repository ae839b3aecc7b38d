"""Sparse results whose rows several threads share."""

import numpy as np
import pytest
import scipy.sparse as sp
import sparsa

SPGEMM = "C(i,j) = A(i,k) * B(k,j)"
TEAMS = [
    "unit=subwarp,lanes=1",
    "unit=subwarp,lanes=4,block=256",
    "unit=subwarp,lanes=32",
    "unit=block,block=32",
    "unit=block",
    "unit=block,combine=atomic",
]


def with_rows(lengths, columns, seed, dtype=np.float32):
    """Small positive integers, so that sums are exact and none cancels."""
    rng = np.random.default_rng(seed)
    places = [np.sort(rng.choice(columns, length, replace=False)) for length in lengths]
    values = rng.integers(1, 4, sum(lengths)).astype(dtype)
    return sp.csr_array(
        (values, np.concatenate(places), np.cumsum([0, *lengths])), (len(lengths), columns)
    )


def run(text, schedule, device, format="csr", **operands):
    function = sparsa.compile(text, formats={"C": format}, schedule=schedule)
    tensors = {
        name: sparsa.asarray(matrix, format=format, device=device)
        for name, matrix in operands.items()
    }
    with sparsa.record() as activity:
        result = function(**tensors)
    return result.to_scipy(), activity


def product(A, B):
    """SciPy's would take memory for each column."""
    columns, places = np.unique(B.indices, return_inverse=True)
    narrow = A @ sp.csr_array((B.data, places, B.indptr))
    return sp.csr_array(
        (narrow.data, columns[narrow.indices], narrow.indptr), (A.shape[0], B.shape[1])
    )


def assert_stored_alike(result, expected):
    expected = expected.asformat(result.format)
    expected.sort_indices()
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(result, part), getattr(expected, part))


@pytest.mark.parametrize("grain", [1, 7, 32])
@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("A(i,j) + B(i,j)", lambda A, B, D: A + B),
        ("A(i,j) * B(i,j) + D(i,j)", lambda A, B, D: A * B + D),
    ],
)
def test_merge_path_splits_rows(device, grain, format, text, reference):
    operands = {
        "A": with_rows([0, 0, 290, 3, 0, 150, 1, 0], 300, 0),
        "B": with_rows([0, 5, 2, 300, 0, 150, 1, 0], 300, 1),
        "D": with_rows([0, 0, 9, 0, 0, 200, 0, 40], 300, 2),
    }
    used = {name: matrix for name, matrix in operands.items() if name in text}
    schedule = f"cut=merge_path,grain={grain}"
    result, activity = run(f"C(i,j) = {text}", schedule, device, format, **used)
    assert "by merge_path" in activity.choices[0]
    assert_stored_alike(result, reference(**operands))


@pytest.mark.gpu
@pytest.mark.parametrize("schedule", TEAMS)
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.complex128])
def test_lanes_share_a_workspace(schedule, dtype):
    # Products of one row of B lie on either side of what each shared table holds.
    lengths = [0, 1, 8, 9, 32, 33, 256, 257, 700, 20, 20, 20]
    B = with_rows(lengths, 900, 0, dtype)
    A = sp.vstack([sp.eye_array(12, dtype=dtype), with_rows([0, 2, 5, 12], 12, 1, dtype)], "csr")
    result, activity = run(SPGEMM, schedule, "cuda", A=A, B=B)
    assert schedule.split(",")[0].replace("=", " ") in activity.choices[0]
    assert_stored_alike(result, A @ B)


@pytest.mark.gpu
@pytest.mark.parametrize("schedule", ["unit=subwarp", "unit=block"])
def test_lanes_keep_the_least(schedule):
    A, B = with_rows([0, 3, 20], 20, 0), with_rows([60] * 20, 400, 1)
    text = "C(i,j) = min[k](stored(A(i,k), stored(B(k,j), A(i,k) + B(k,j))))"
    left, right = (np.where(M.toarray() == 0, np.inf, M.toarray()) for M in (A, B))
    least = (left[:, :, None] + right).min(1)
    result, _ = run(text, schedule, "cuda", A=A, B=B)
    np.testing.assert_array_equal(result.toarray()[np.isfinite(least)], least[np.isfinite(least)])


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("columns", "length", "unit"),
    [
        (300, 3, "subwarp of 16"),
        (300, 40, "block"),
        # Its bitmap takes more shared memory than a block has without asking.
        (400_000, 60, "block"),
        (2**31 - 1, 40, "subwarp of 32"),
        (2**32, 40, "subwarp of 32"),
        (2**50, 3, "subwarp of 16"),
    ],
)
def test_rows_and_keys_choose_the_workspace(columns, length, unit):
    A, narrow = with_rows([0, 3, 10], 10, 0), with_rows([length] * 10, 300, 1)
    narrow.indices[-1] = 299

    def widened(matrix):
        places = columns - 1 - (299 - matrix.indices.astype(np.int64)) * (columns // 300)
        return sp.csr_array((matrix.data, places, matrix.indptr), (matrix.shape[0], columns))

    result, activity = run(SPGEMM, "", "cuda", A=A, B=widened(narrow))
    assert f"unit {unit}" in activity.choices[0]
    assert_stored_alike(result, widened(A @ narrow))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize(
    ("columns", "kernel"),
    [
        (9000, "write_marked"),
        (2_000_000, "write_marked"),
        (2**30, "write_hashed"),
        (2**40, "write_hashed"),
    ],
)
def test_a_block_takes_each_spilled_row(columns, kernel, dtype):
    # Rows lie on either side of what a sub-warp's and a block's shared tables hold.
    B = with_rows([5, 257, 0, 512, 513, 1024, 1025, 2048, 2049] + [3] * 21, columns, 0, dtype)
    A = sp.vstack([sp.eye_array(10, 30, dtype=dtype), with_rows([0, 3, 30], 30, 1, dtype)], "csr")
    result, activity = run(SPGEMM, "unit=subwarp", "cuda", A=A, B=B)
    assert any(launch.kernel.endswith(kernel) for launch in activity.launches)
    assert_stored_alike(result, product(A, B))


@pytest.mark.gpu
@pytest.mark.parametrize("schedule", ["unit=subwarp", "unit=subwarp,combine=atomic"])
def test_a_spilled_row_takes_several_windows(schedule):
    A, B = with_rows([1, 4, 0, 2], 4, 0), with_rows([9000, 20_000, 300, 0], 2**21 + 5, 1)
    result, activity = run(SPGEMM, schedule, "cuda", A=A, B=B)
    assert any(launch.kernel.endswith("write_marked") for launch in activity.launches)
    assert_stored_alike(result, product(A, B))


@pytest.mark.gpu
def test_spilled_tables_take_turns():
    A, B = with_rows([1] * 4000, 5, 0), with_rows([2100] * 5, 2**22 + 1, 1)
    result, activity = run(SPGEMM, "unit=subwarp", "cuda", A=A, B=B)
    rounds = [launch.times for launch in activity.launches if "write_hashed" in launch.kernel]
    assert sum(rounds) == 4
    all_tables = 4000 * 8192 * 20
    assert 8 * result.nnz < activity.peak_device_bytes < all_tables + 8 * result.nnz
    assert_stored_alike(result, A @ B)
