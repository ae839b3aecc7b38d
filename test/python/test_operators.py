"""The operators and reductions of `Tensor`, against NumPy on dense arrays."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp
import sparsa

A = np.array([[1.0, 0, -2], [0, 3, 0]])
B = np.array([[0.0, 4, 5], [0, 0, 0]])
ROW, COLUMN = np.array([1.0, 2, 4]), np.array([[2.0], [8]])


def dense(result):
    return result.to_numpy() if isinstance(result, sparsa.Tensor) else result


def is_sparse(result):
    return isinstance(result, sparsa.Tensor) and result.format != "dense"


@pytest.mark.parametrize(
    ("text", "stays_sparse"),
    [
        *[(text, True) for text in ("a + b", "a - b", "a * b", "-a", "abs(a)", "a != b")],
        *[(text, True) for text in ("2 * a", "a / 4", "a ** 2", "a > 0", "1 < a", "a + 0")],
        *[(text, True) for text in ("a * ROW", "COLUMN * a", "a / ROW", "a.T", "a @ b.T")],
        *[(text, True) for text in ("np.sin(a)", "np.maximum(a, b)", "np.float32(2) * a")],
        *[(text, True) for text in ("(a * 1j).conj()", "(a * 1j).imag", "(a > 0) * b")],
        *[(text, False) for text in ("a + 1", "1 - a", "a + ROW", "B - a", "a == 0", "2 ** a")],
        *[(text, False) for text in ("np.exp(a)", "a @ ROW", "a @ B.T", "COLUMN.T @ a")],
        *[(text, False) for text in ("a.sum()", "a.sum(axis=0)", "a.sum(-1)", "np.sum(a, (0, 1))")],
        *[(text, False) for text in ("a.mean(axis=1)", "a.max(axis=0)", "b.min()", "np.max(-b)")],
        *[(text, False) for text in ("a.sum(axis=1, keepdims=True)", "(a @ a.T).diagonal()")],
        *[(text, False) for text in ("(a > 0).sum()", "(a > 0).mean()")],
    ],
)
def test_matches_numpy(text, stays_sparse):
    result = eval(text, globals(), {"a": sparsa.asarray(A, "csr"), "b": sparsa.asarray(B, "csr")})
    expected = np.asarray(eval(text, globals(), {"a": A, "b": B}))
    np.testing.assert_allclose(dense(result) * 1, expected * 1, rtol=1e-14, strict=True)
    assert is_sparse(result) == stays_sparse


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "int64", "complex64"])
def test_a_number_takes_the_type_of_the_tensor(dtype):
    result = 3 * sparsa.asarray(A.astype(dtype), "csr")
    np.testing.assert_array_equal(result.to_numpy(), 3 * A.astype(dtype), strict=True)


def test_a_sum_of_narrow_integers_does_not_wrap():
    assert sparsa.asarray(np.full((2, 2), 100, np.int8), "csr").sum().item() == 400


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_a_mean_of_many_narrow_floats_is_rounded_once(dtype):
    assert sparsa.asarray(np.ones((301, 307)), "csr").astype(dtype).mean().item() == 1


def test_a_scalar_formats_as_its_number():
    assert f"{sparsa.asarray(A, 'csr').sum():.2f}" == "2.00"


def test_a_transpose_shares_the_values():
    matrix = sp.csr_array(A)
    transposed = sparsa.asarray(matrix).T
    assert (transposed.format, transposed.shape, transposed.T.format) == ("csc", (3, 2), "csr")
    assert np.shares_memory(np.asarray(transposed.values), matrix.data)


@pytest.mark.parametrize("format", ["dense", "csf", "coo"])
def test_permutes_a_tensor_of_order_three(format):
    array = np.stack([A, B, A - B, 0 * A])
    permuted = sparsa.asarray(array, format).transpose((1, 2, 0))
    np.testing.assert_array_equal(permuted.to_numpy(), array.transpose(1, 2, 0))
    np.testing.assert_array_equal(dense(permuted.sum(axis=1)), array.sum(axis=2).T)


def test_multiplies_a_batch():
    batch = np.stack([A.T, B.T])
    np.testing.assert_array_equal(sparsa.asarray(A, "csr") @ batch, A @ batch)


def test_other_values_take_the_same_pattern():
    tensor = sparsa.asarray(A, "csr")
    assert tensor.with_values(np.int32([7, 8, 9])).to_numpy().tolist() == [[7, 0, 8], [0, 9, 0]]
    with pytest.raises(sparsa.Error, match="vector of 3 elements"):
        tensor.with_values(np.ones(4))


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("a @ np.ones(2)", sparsa.Error, r"(?s)3.*2|2.*3"),
        ("a + a.T", sparsa.Error, r"(?s)3.*2|2.*3"),
        ("a @ np.ones((2, 1, 5))", sparsa.Error, "sizes 3 and 1"),
        ("np.ones((2, 5, 1)) @ a", sparsa.Error, "sizes 1 and 2"),
        ("a @ 2", sparsa.Error, "takes no scalar"),
        ("a.sum(axis=2)", sparsa.Error, "outside a tensor of order 2"),
        ("a.transpose((0, 0))", sparsa.Error, "twice"),
        ("a.diagonal()", sparsa.Error, "square"),
        ("bool(a)", sparsa.Error, "not one number"),
        ("a.astype('i8') * 300", sparsa.Error, "does not fit i8"),
        ("a + 'text'", TypeError, "unsupported operand"),
    ],
)
def test_names_the_cause_of_a_refusal(text, kind, message):
    with pytest.raises(kind, match=message):
        eval(text, globals(), {"a": sparsa.asarray(A, "csr")})


@pytest.mark.parametrize(
    "formats", list(itertools.product(["csr", "csc", "coo", "dcsr"], repeat=2))
)
def test_a_transpose_times_a_matrix_in_each_mix_of_formats(formats):
    left, right = (sparsa.asarray(abs(A), format) for format in formats)
    assert (left.T @ right).to_numpy().tolist() == [[1, 0, 2], [0, 9, 0], [2, 0, 4]]


def test_a_product_without_entries_is_well_formed():
    left, right = sparsa.asarray([[2, 0, 0], [3, 0, 0]], "csr"), sp.csr_array([[0], [4], [5]])
    result = (left @ right).to_scipy()
    assert (result.shape, result.nnz, result.indptr.tolist()) == ((2, 1), 0, [0, 0, 0])


def test_a_transposed_list_of_coordinates_times_a_vector():
    tensor = sparsa.from_entries([[0, 1, 2], [2, 0, 1]], [1, 2, 3], (3, 3), "coo")
    assert (tensor.T @ [1, 10, 100]).tolist() == [20, 300, 1]


def test_blocks_are_sorted_and_padded():
    blocks = sparsa.asarray([[0, 0, 0, 1], [2, 0, 0, 0]], "bsr:2x2")
    assert blocks.to_scipy().indices.tolist() == [0, 1]
    padded = sparsa.asarray(np.eye(3), "bsr:2x2")
    assert (padded.shape, (padded.T @ ROW).tolist()) == ((3, 3), ROW.tolist())


def test_a_huge_dimension_is_kept_exactly():
    wide = sp.csr_array(([7.0], [2_500_000_000], [0, 1]), shape=(1, 3_000_000_000))
    tensor = sparsa.asarray(wide)
    assert (2 * tensor).to_scipy().indices.tolist() == [2_500_000_000]
    assert tensor.sum(axis=1).to_numpy().tolist() == [7]


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("term", ["log(Z(i,j))", "log1p(Z(i,j) - 1)"])
def test_the_logarithm_of_an_absent_entry_has_no_angle(device, dtype, term):
    Z = sparsa.asarray(np.array([[0, 1]], dtype), format="csr", device=device)
    result = sparsa.compile(f"Y(i,j) = {term}")(Z=Z)
    np.testing.assert_array_equal(dense(result), [[complex(-np.inf, 0), 0]])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
@pytest.mark.parametrize("format", ["csr", "dense"])
def test_real_numbers_have_no_imaginary_part(dtype, format):
    result = sparsa.compile("Y(i,j) = imag(A(i,j))")(A=sparsa.asarray(A.astype(dtype), format))
    assert not dense(result).any()
    assert result.nnz == (3 if format == "csr" else 6)
    assert dense(result).dtype.type is dtype
