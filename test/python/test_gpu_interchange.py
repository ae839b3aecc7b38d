"""Streams, CuPy, and what crosses the bus."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import sparsa

pytestmark = pytest.mark.gpu

DENSE = np.float32([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 4], [5, 0, 0, 0]])
X = np.float32([1, 10, 100, 1000])
PRODUCT = [201, 0, 4030, 5]
SPMV = sparsa.compile("y(i) = A(i,j) * x(j)")
# Far longer than a call takes, so that work on another stream would overtake it.
DELAY_CYCLES = 100_000_000


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    return torch


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def matrix():
    return sparsa.asarray(DENSE, "csr", device="cuda")


def test_work_follows_the_stream_of_pytorch(torch, matrix):
    source, x = torch.from_numpy(X).cuda(), torch.zeros(4, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        assert sparsa.cuda.current_stream() == stream.cuda_stream
        assert (matrix @ x).tolist() == [0] * 4
        torch.cuda._sleep(DELAY_CYCLES)
        x.copy_(source)
        result = matrix @ x
        assert not stream.query(), "the call waited for the GPU"
        assert result.tolist() == PRODUCT
    assert sparsa.cuda.current_stream() == 0


def test_a_chosen_stream_overrides_that_of_pytorch(torch, matrix):
    chosen = torch.cuda.Stream()
    sparsa.cuda.set_stream(chosen.cuda_stream)
    try:
        with torch.cuda.stream(torch.cuda.Stream()):
            assert sparsa.cuda.current_stream() == chosen.cuda_stream
            assert (matrix @ X).tolist() == PRODUCT
    finally:
        sparsa.cuda.set_stream(None)
    assert sparsa.cuda.current_stream() == 0


def test_dlpack_hands_a_pending_result_to_another_stream(torch, matrix):
    x = sparsa.asarray(X, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        matrix @ (0 * x)
        torch.cuda._sleep(DELAY_CYCLES)
        result = matrix @ x
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.from_dlpack(result).tolist() == PRODUCT


def test_work_follows_the_stream_of_cupy(cupy, matrix):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        assert sparsa.cuda.current_stream() == stream.ptr
        result = matrix @ cupy.asarray(X)
        assert (type(result), result.tolist()) == (cupy.ndarray, PRODUCT)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_takes_and_gives_the_matrices_of_cupy(format, cupy):
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    theirs = getattr(sparse, f"{format}_matrix")(sp.csr_matrix(DENSE).asformat(format))
    tensor, x = sparsa.asarray(theirs), cupy.asarray(X)
    assert (tensor.format, tensor.device) == (format, "cuda")
    assert SPMV(A=theirs, x=x).tolist() == PRODUCT
    theirs.data.set(2 * theirs.data.get())
    assert (tensor @ x).tolist() == [2 * value for value in PRODUCT]
    back = tensor.to_cupy()
    assert back.format == format
    np.testing.assert_array_equal(back.get().toarray(), 2 * DENSE)


def test_an_index_of_cupy_out_of_range_raises(cupy):
    theirs = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(sp.csr_matrix(DENSE))
    theirs.indices.set(np.int32([0, 2, 1, 4, 0]))
    with pytest.raises(sparsa.Error, match="coordinate"):
        SPMV(A=theirs, x=cupy.asarray(X))


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
@pytest.mark.parametrize("dtype", ["bool", "int64", "float16", "complex64"])
def test_an_array_of_cupy_outlives_its_tensor(shape, dtype, cupy):
    expected = np.ones(shape, dtype)
    array = sparsa.asarray(expected, device="cuda").to_cupy()
    sparsa.asarray(np.zeros(shape, dtype), device="cuda").to_cupy()
    np.testing.assert_array_equal(array.get(), expected, strict=True)


def test_a_result_of_the_cpu_returns_to_cupy(cupy, matrix):
    result = sparsa.compile(SPMV.text, target="cpu")(A=matrix, x=cupy.asarray(X))
    assert (type(result), result.tolist()) == (cupy.ndarray, PRODUCT)


def test_reads_a_view_of_cupy_and_lends_it_a_tensor(cupy, matrix):
    assert (matrix @ cupy.asarray(DENSE).T).tolist() == (DENSE @ DENSE.T).tolist()
    assert cupy.from_dlpack(matrix.to_dense()).tolist() == DENSE.tolist()


def test_numbers_and_resident_operands_move_no_bytes(matrix):
    x = sparsa.asarray(X, device="cuda")
    scaled = sparsa.compile("y(i) = s * A(i,j) * x(j)")
    scaled(s=1.0, A=matrix, x=x)
    with sparsa.record() as activity:
        result = scaled(s=2.0, A=matrix, x=x)
    assert (result.device, activity.bytes_to_device, activity.bytes_to_host) == ("cuda", 0, 0)
    assert result.to_numpy().tolist() == [2 * value for value in PRODUCT]


def test_host_operands_join_one_on_the_gpu(matrix):
    result = matrix @ X
    assert (type(result), result.tolist()) == (np.ndarray, PRODUCT)
    result = SPMV(A=sp.csr_array(DENSE), x=sparsa.asarray(X, device="cuda"))
    assert (result.device, result.to_numpy().tolist()) == ("cuda", PRODUCT)


def test_adds_two_sparse_matrices_into_a_dense_one():
    a, b = (sparsa.asarray(m, "csr", "cuda") for m in ([[1.0, 0], [0, 2]], [[0.0, 3], [0, 4]]))
    result = sparsa.compile("C(i,j) = A(i,j) + B(i,j)", {"C": "dense"})(A=a, B=b)
    assert result.to_numpy().tolist() == [[1, 3], [0, 6]]


def test_a_product_repeats_bit_for_bit():
    random = np.random.default_rng(0)
    matrix = sp.random_array((1000, 1000), density=0.25, format="csr", dtype="f", rng=random)
    tensor, dense = sparsa.asarray(matrix, device="cuda"), random.random((1000, 64), "f")
    assert len({(tensor @ dense).tobytes() for _ in range(50)}) == 1


def test_operators_and_chains_stay_on_the_gpu(matrix):
    x = sparsa.asarray(X, device="cuda")
    for result, expected in [
        (matrix.T @ x, DENSE.T @ X),
        (matrix.sum(axis=0), DENSE.sum(axis=0)),
        (matrix + matrix.T, DENSE + DENSE.T),
        (matrix / 2, DENSE / 2),
        (matrix.astype("f64"), DENSE),
        (sparsa.einsum("ij,jk,k", matrix, matrix, x), DENSE @ DENSE @ X),
        (pickle.loads(pickle.dumps(matrix)), DENSE),
    ]:
        assert (result.device, result.to_numpy().tolist()) == ("cuda", expected.tolist())
    assert matrix._repr_png_().startswith(b"\x89PNG")
