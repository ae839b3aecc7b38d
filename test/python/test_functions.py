from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import sparsa

A = sp.csr_array(np.array([[1, 0, 2], [0, 3, 0]], np.float32))
X = np.array([1, 10, 100], np.float32)
SPMV = sparsa.compile("y(i) = A(i,j) * x(j)")

SCALE = """
#csr = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
func.func @scale(%a: tensor<?x?xf32, #csr>, %s: f32) -> (tensor<?x?xf32, #csr>, index) {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} outs(%a : tensor<?x?xf32, #csr>) {
  ^bb0(%x: f32):
    %y = arith.mulf %x, %s : f32
    linalg.yield %y : f32
  } -> tensor<?x?xf32, #csr>
  %n = sparse_tensor.number_of_entries %r : tensor<?x?xf32, #csr>
  return %r, %n : tensor<?x?xf32, #csr>, index
}
"""


def test_a_dense_result_is_the_callers_kind_of_array():
    np.testing.assert_array_equal(SPMV(A=A, x=X), np.float32([201, 30]), strict=True)
    assert type(SPMV(A=sparsa.asarray(A), x=X)) is np.ndarray
    assert type(SPMV(A=sparsa.asarray(A), x=sparsa.asarray(X))) is sparsa.Tensor


def test_a_pytorch_operand_gives_a_pytorch_result():
    torch = pytest.importorskip("torch")
    assert torch.equal(SPMV(A=A, x=torch.from_numpy(X)), torch.tensor([201.0, 30.0]))


def test_a_sparse_result_has_the_format_asked_for():
    result = sparsa.compile("C(i,j) = A(i,j) * x(j)", {"C": "csc"})(A=A, x=X)
    assert (result.format, result.nnz) == ("csc", 3)
    assert result.to_numpy().tolist() == [[1, 0, 200], [0, 30, 0]]


def test_an_operand_takes_the_format_asked_for():
    function = sparsa.compile("y(i) = A(i,j) * x(j)", {"A": "CSC"})
    assert "A csc" in function.explain(A=A, x=X)
    for matrix in (A, A.toarray(), sparsa.asarray(A)):
        assert function(A=matrix, x=X).tolist() == [201, 30]


def test_takes_the_size_of_an_index_that_no_operand_fixes():
    pool = sparsa.compile("y(i) = max[w](x(i+w))", sizes={"w": 2})
    assert pool(x=X).tolist() == [10, 100]


@pytest.mark.parametrize("kind", [sp.csr_array, sp.coo_array])
def test_unsorted_duplicates_count_as_their_sum(kind):
    matrix = kind(sp.csr_array(([1.0, 2.0, 3.0], [2, 0, 2], [0, 3]), shape=(1, 3)))
    assert sparsa.compile("C(i,j) = A(i,j)^2")(A=matrix).to_numpy().tolist() == [[4, 0, 16]]
    assert sparsa.compile("m = max[i,j](A(i,j))")(A=matrix) == 4
    assert sparsa.compile("n = stored(A(i,j), 1)")(A=matrix) == 2


def test_sees_a_pattern_that_scipy_changed_in_place():
    matrix = A.copy()
    assert SPMV(A=matrix, x=X).tolist() == [201, 30]
    matrix.indices[:] = [1, 0, 2]
    assert SPMV(A=matrix, x=X).tolist() == [12, 300]


def test_a_python_number_does_not_widen_the_result():
    result = sparsa.compile("y(i) = s * x(i)")(s=0.5, x=X)
    np.testing.assert_array_equal(result, X / 2, strict=True)


def test_calls_mlir_and_leaves_its_operand_unchanged():
    matrix = A.copy()
    scaled, entries = sparsa.compile(SCALE)(matrix, 2)
    assert (scaled.to_numpy().tolist(), entries) == ([[2, 0, 4], [0, 6, 0]], 3)
    assert matrix.data.tolist() == [1, 2, 3]


def test_several_threads_share_a_function():
    function, matrix = sparsa.compile("y(i) = A(i,j) * x(j)"), sparsa.asarray(A)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: function(A=matrix, x=n * X).tolist(), range(40))
    assert list(results) == [[201 * n, 30 * n] for n in range(40)]


def test_shows_its_plan_and_stages():
    assert "linalg.generic" in SPMV.emit("linalg", A=A, x=X)
    assert "generated" in SPMV.explain(A=A, x=X)


def test_names_missing_operands_and_mismatched_sizes():
    with pytest.raises(TypeError, match="A, x by name; got A"):
        SPMV(A=A)
    with pytest.raises(sparsa.Error, match=r"(?s)3.*2|2.*3"):
        SPMV(A=A, x=X[:2])


def test_a_file_name_or_a_lone_format_gets_its_remedy():
    with pytest.raises(sparsa.Error, match="pass the text that it holds"):
        sparsa.compile("examples/attention.txt")
    with pytest.raises(TypeError, match="as in {'A': 'csr'}"):
        sparsa.compile("y(i) = A(i,j) * x(j)", formats="csr")


@pytest.mark.skipif(sparsa.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_an_error():
    with pytest.raises(sparsa.Error, match="no usable GPU"):
        sparsa.compile("y(i) = A(i,j) * x(j)", target="cuda")(A=A, x=X)


@pytest.mark.gpu
def test_tensors_stay_on_the_gpu():
    matrix, x = sparsa.asarray(A, device="cuda"), sparsa.asarray(X, device="cuda")
    SPMV(A=matrix, x=x)
    with sparsa.record() as activity:
        result = SPMV(A=matrix, x=x)
    assert activity.launches
    assert (result.device, activity.bytes_to_device, activity.bytes_to_host) == ("cuda", 0, 0)
    assert result.to_numpy().tolist() == [201, 30]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("format", ["dense", "csf"])
@pytest.mark.parametrize("name", ["min", "max"])
def test_extremes_pass_nan_on_and_order_zeros(name, format, dtype):
    ordered = np.array([-np.inf, -2, -1e-40, -0.0, 0.0, 1e-40, 3, np.inf, np.nan], dtype)
    left, right = np.indices((len(ordered),) * 2).reshape(2, -1)
    expected = ordered[(np.minimum if name == "min" else np.maximum)(left, right)]
    expected[np.isnan(ordered[left]) | np.isnan(ordered[right])] = np.nan
    x, y = (
        sparsa.from_entries([np.arange(len(side))], ordered[side], side.shape, "csf")
        if format == "csf"
        else ordered[side]
        for side in (left, right)
    )
    z = sparsa.compile(f"z(i) = {name}(x(i), y(i))", formats={"z": "dense"})(x=x, y=y)
    np.testing.assert_array_equal(np.asarray(z), expected, strict=True)
    np.testing.assert_array_equal(np.signbit(np.asarray(z)), np.signbit(expected))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [2, 8, 37, 128])
@pytest.mark.parametrize("name", ["min", "max"])
def test_reductions_to_an_extreme_pass_either_nan_on_and_order_zeros(name, width, dtype):
    ordered = np.array([-np.nan, -np.inf, -2, -1e-40, -0.0, 0.0, 1e-40, 3, np.inf, np.nan], dtype)
    triples = np.indices((len(ordered),) * 3).reshape(3, -1).T

    def check(result, ranks, axis):
        expected = ordered[getattr(ranks, name)(axis)]
        expected[np.isnan(ordered[ranks]).any(axis)] = np.nan
        np.testing.assert_array_equal(np.asarray(result), expected, strict=True)
        assert (np.signbit(np.asarray(result)) == np.signbit(expected))[~np.isnan(expected)].all()

    ranks = np.random.default_rng(0).choice(3, (len(triples), width))
    ranks = np.take_along_axis(triples, ranks, 1)
    check(sparsa.compile(f"y(i) = {name}[k](X(i,k))")(X=ordered[ranks]), ranks, 1)

    rows = sp.csr_array(np.repeat(np.eye(len(triples) // 4, dtype=dtype), 4, axis=1))
    ranks = np.random.default_rng(1).permutation(ranks)
    gather = sparsa.compile(f"Y(i,k) = {name}[j](stored(A(i,j), X(j,k)))")
    check(gather(A=rows, X=ordered[ranks]), ranks.reshape(-1, 4, width), 1)
