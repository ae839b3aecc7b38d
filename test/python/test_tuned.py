"""Which products of compiled programs reach our tensor-core kernels, and how much is fused."""

import re

import numpy as np
import pytest
import sparsa
from sparsa import nm

BY_COLUMNS = """#sparse_tensor.encoding<{
  map = (k, f) -> (f : dense, k floordiv 4 : dense, k mod 4 : structured[2, 4]) }>"""
LAYER = "Z(t,f) = X(t,k) * W(f,k) + b(f); Y(t,f) = "
# Each is one kernel, with this activation.
FUSED = {
    "Y(f,t) = W(f,k) * X(k,t)": "",
    "Y(t,f) = X(t,k) * W(f,k)": "",
    "Y(t,f) = W(f,k) * X(k,t) + C(t,f)": "",
    "Y(f,t) = b(f) + X(t,k) * W(f,k) + C(f,t)": "",
    "Y(t,f) = X(t,k) * V(k,f)": "",
    "y(f) = W(f,k) * x(k) + b(f)": "",
    "Y(f,t) = max(0, sum[k](W(f,k) * X(k,t)))": "relu",
    LAYER + "where(Z(t,f) < 0, 0, Z(t,f))": "relu",
    LAYER + "Z(t,f) / 2 * (erf(Z(t,f) / 1.41421356) + 1)": "gelu",
    LAYER + "Z(t,f) * (0.5 + 0.5 * erf(0.70710678 * Z(t,f)))": "gelu",
    LAYER + "0.5 * Z(t,f) * (1 + tanh(0.79788456 * (Z(t,f) + 0.044715 * Z(t,f)^3)))": "gelu_tanh",
    LAYER + "Z(t,f) / (1 + exp(-Z(t,f)))": "silu",
    LAYER + "1 / (exp(0 - Z(t,f)) + 1) * Z(t,f)": "silu",
}
# These only resemble one, so a generated kernel follows the product.
NOT_FUSED = [
    LAYER + "max(Z(t,f), 1)",
    LAYER + "min(max(Z(t,f), 0), 6)",
    LAYER + "Z(t,f) / (1 + exp(-1.702 * Z(t,f)))",
    LAYER + "0.5 * Z(t,f) * (1 + erf(0.7 * Z(t,f)))",
    LAYER + "1 / (1 + exp(-Z(t,f)))",
    "Y(t,f) = X(t,k) * W(f,k) + c(t)",
    "Y(t,f) = 2 * X(t,k) * W(f,k)",
]


def operands_of(text, dtype="f16", pattern="2:4", tokens=21):
    random = np.random.default_rng(0)
    sizes, operands = {"t": tokens, "f": 70, "k": 264}, {}
    for name, indices in re.findall(r"\b([WVXCbcx])\(([\w,]+)\)", text):
        array = random.integers(-4, 5, [sizes[index] for index in indices.split(",")]) / 8
        if name == "W":
            array = sparsa.asarray(nm.prune(array, pattern), pattern)
        elif name == "V":
            array = sparsa.asarray(nm.prune(array.T.copy()).T, BY_COLUMNS)
        operands[name] = sparsa.asarray(array).astype(dtype)
    return operands


def plan_of(text, operands=None, **options):
    function = sparsa.compile(text, target="cuda", chip="sm_90", **options)
    return function.explain(**operands or operands_of(text))


def providers_in(plan):
    return re.findall(r"provider: (\w+)", plan)


@pytest.mark.parametrize(("text", "activation"), FUSED.items())
def test_bias_and_activation_are_fused_however_they_are_spelled(text, activation):
    plan = plan_of(text)
    assert providers_in(plan) == ["tuned"]
    assert re.findall(r"= (relu|gelu|gelu_tanh|silu)\(", plan) == [activation] * bool(activation)


@pytest.mark.parametrize("text", NOT_FUSED)
def test_anything_else_follows_in_generated_code(text):
    assert providers_in(plan_of(text)) == ["tuned", "generated"]


@pytest.mark.gpu
@pytest.mark.parametrize("text", [*FUSED, *NOT_FUSED])
@pytest.mark.parametrize(
    ("dtype", "tokens", "rounding"), [("f16", 21, 2**-10), ("bf16", 200, 2**-7)]
)
def test_the_result_is_that_of_the_cpu(text, dtype, tokens, rounding):
    operands = operands_of(text, dtype, tokens=tokens)
    found, expected = (
        sparsa.compile(text, target=target)(**operands).astype("f64").to_numpy()
        for target in ("cuda", "cpu")
    )
    np.testing.assert_allclose(found, expected, rtol=rounding, atol=2e-6)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("tokens", [64, 128, 1024])
def test_one_process_uses_every_form_of_a_kernel(tokens, dtype):
    random = np.random.default_rng(0)
    w = nm.prune(random.integers(-1, 2, (8448, 512)).astype(float))
    x = random.integers(-1, 2, (tokens, 512)).astype(float)
    weights = sparsa.asarray(w, "2:4").astype(dtype)
    for text, inputs, expected in [
        ("Y(t,f) = W(f,k) * X(t,k)", x, x @ w.T),
        ("Y(t,f) = W(f,k) * X(k,t)", x.T, x @ w.T),
        ("Y(f,t) = W(f,k) * X(t,k)", x, w @ x.T),
        ("Y(f,t) = W(f,k) * X(k,t)", x.T, w @ x.T),
    ]:
        function = sparsa.compile(text, target="cuda", provider="tuned")
        result = function(W=weights, X=sparsa.asarray(inputs).astype(dtype))
        np.testing.assert_array_equal(result.astype("f64").to_numpy(), expected, text)


MATMUL = """
#nm = #sparse_tensor.encoding<{{
  map = (i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4]) }}>
!left = tensor<?x?x{narrow}, #nm>
!right = tensor<?x?x{narrow}>
!result = tensor<?x?x{wide}>
func.func @product(%a: !left, %b: !right, %c: !result) -> !result {{
  %d = linalg.matmul ins(%a, %b : !left, !right) outs(%c : !result) -> !result
  return %d : !result
}}
"""
MATMUL_TYPES = [("f16", "f16"), ("f16", "f32"), ("bf16", "bf16"), ("bf16", "f32"), ("i8", "i32")]


@pytest.mark.parametrize(("narrow", "wide"), MATMUL_TYPES)
def test_a_matmul_needs_no_hint(narrow, wide):
    plan = sparsa.compile(MATMUL.format(narrow=narrow, wide=wide), target="cuda", chip="sm_80")
    assert providers_in(plan.explain()) == ["tuned"]


@pytest.mark.gpu
@pytest.mark.parametrize("provider", ["auto", "tuned"])
@pytest.mark.parametrize(("narrow", "wide"), MATMUL_TYPES)
def test_a_matmul_adds_to_a_copy_of_its_output(narrow, wide, provider):
    text = MATMUL.format(narrow=narrow, wide=wide)
    function = sparsa.compile(text, target="cuda", provider=provider)
    random = np.random.default_rng(0)
    for rows, depth, columns in [(3, 4, 1), (130, 250, 77), (1000, 200, 1536), (64, 4096, 128)]:
        shapes = (rows, depth), (depth, columns), (rows, columns)
        a, b, c = (random.integers(-1, 2, shape).astype(float) for shape in shapes)
        a = nm.prune(a)
        left = sparsa.asarray(a, "2:4", index_width=64).astype(narrow)
        output = sparsa.asarray(c).astype(wide)
        result = function(left, sparsa.asarray(b).astype(narrow), output)
        np.testing.assert_array_equal(result.astype("f64").to_numpy(), a @ b + c)
        np.testing.assert_array_equal(output.astype("f64").to_numpy(), c)


@pytest.mark.parametrize(
    ("text", "changes", "reason"),
    [
        ("Y(f,t) = W(f,k) * X(k,t)", {"dtype": "f32"}, "not f32 in f32"),
        ("Y(f,t) = W(f,k) * X(k,t)", {"pattern": "4:8"}, "4:8 does not fit in 2:4"),
        ("Y(k,t) = W(f,k) * X(f,t)", {}, "do not run along the summed index"),
        ("Y(f,t) = C(f,k) * X(k,t)", {}, "not a product of an N:M or block-sparse"),
    ],
)
def test_explain_says_why_a_product_is_declined(text, changes, reason):
    plan = plan_of(text, operands_of(text, **changes), provider="tuned")
    assert "tuned" not in providers_in(plan)
    assert re.search(f"tuned declined: .*{reason}", plan)


def test_only_a_program_that_need_not_repeat_is_timed_against_the_library():
    text = "Y(f,t) = W(f,k) * X(k,t)"
    assert "cuSPARSELt" in plan_of(text)
    assert "cuSPARSELt" not in plan_of(text, deterministic=True)
