"""Products with block-sparse matrices on tensor cores."""

import re

import numpy as np
import pytest
import scipy.sparse as sp
import sparsa

ON_TENSOR_CORES = "block-sparse matmul"
PRODUCTS = [
    "Y(f,t) = W(f,k) * X(k,t)",
    "Y(t,f) = X(t,k) * W(f,k)",
    "Y(t,f) = W(f,k) * X(k,t) + C(t,f)",
    "Y(f,t) = max(0, X(t,k) * W(f,k) + b(f))",
    "y(f) = W(f,k) * x(k) + b(f)",
    "Y(t,f) = 2 * X(t,k) * W(f,k) + c(t)",
    "Y(f,k) = W(f,k) * U(f,t) * X(k,t)",
    "Y(f,k) = stored(W(f,k), X(t,k) * U(t,f))",
]


def operands_of(text, block, dtype, **sizes):
    """Eighths, whose sums are exact in f32. The second row of blocks is empty."""
    random = np.random.default_rng(0)
    sizes, operands = {"t": 72, "f": 100, "k": 136} | sizes, {}
    for name, indices in re.findall(r"\b([WUXCbcx])\(([\w,]+)\)", text):
        shape = [sizes[index] for index in indices.split(",")]
        array = random.integers(-4, 5, shape) / 8
        if name == "W":
            kept = random.random(-(-np.array(shape) // block)) < 0.6
            kept[1:2] = False
            array *= np.kron(kept, np.ones(block))[: shape[0], : shape[1]]
            array = sparsa.asarray(sp.csr_array(array), "bsr:{}x{}".format(*block))
        operands[name] = sparsa.asarray(array).astype(dtype)
    return operands


def check(text, operands):
    with sparsa.record() as activity:
        result = sparsa.compile(text, target="cuda")(**operands)
    expected = sparsa.compile(text, target="cpu")(**operands)
    assert result.nnz == expected.nnz
    np.testing.assert_array_equal(*(y.astype("f32").to_numpy() for y in (result, expected)))
    return " ".join(activity.choices)


def explain(text, block=(16, 16), dtype="f16", **options):
    function = sparsa.compile(text, target="cuda", chip="sm_80", **options)
    return function.explain(**operands_of(text, block, dtype))


@pytest.mark.parametrize("text", PRODUCTS)
def test_blocks_reach_tensor_cores(text):
    assert ON_TENSOR_CORES in explain(text)


@pytest.mark.parametrize("text", [text for text in PRODUCTS if text.startswith("Y(f,k)")])
def test_sampled_blocks_keep_the_pattern_of_their_mask(text):
    assert "assembled" not in explain(text)


@pytest.mark.parametrize(
    ("text", "block", "dtype", "reason"),
    [
        (PRODUCTS[0], (4, 4), "f16", "not multiples of 8x4"),
        (PRODUCTS[0], (16, 16), "f32", "only of two f16 or two bf16"),
        ("Y(k,t) = W(f,k) * X(f,t)", (16, 16), "f16", "sums over the rows of its blocks"),
    ],
)
def test_other_blocks_are_declined(text, block, dtype, reason):
    assert reason in explain(text, block, dtype, provider="tuned")


@pytest.mark.gpu
@pytest.mark.parametrize("text", PRODUCTS)
@pytest.mark.parametrize(
    ("block", "dtype"), [((8, 4), "f16"), ((16, 16), "bf16"), ((24, 20), "bf16"), ((64, 32), "f16")]
)
@pytest.mark.parametrize("sizes", [{}, {"t": 5, "f": 37, "k": 131}])
def test_products_of_blocks(text, block, dtype, sizes):
    assert ON_TENSOR_CORES in check(text, operands_of(text, block, dtype, **sizes))


@pytest.mark.gpu
@pytest.mark.parametrize("text", [PRODUCTS[3], PRODUCTS[6]])
@pytest.mark.parametrize("empty", "tfk")
def test_sizes_of_zero(text, empty):
    check(text, operands_of(text, (16, 16), "f16", **{empty: 0}))


@pytest.mark.gpu
@pytest.mark.parametrize(
    "text", [*PRODUCTS[:2], "Z(f,t) = W(f,k) * X(k,t); Y(f,t) = Z(f,t) * (1 / b(f)) + 1"]
)
def test_absent_blocks_hide_infinities(text):
    operands = operands_of(text, (8, 4), "f16", t=16, k=16)
    inputs = operands["X"].to_numpy().copy()
    inputs[0, 0] = inputs[5, 5] = np.inf
    assert ON_TENSOR_CORES in check(text, operands | {"X": sparsa.asarray(inputs)})
