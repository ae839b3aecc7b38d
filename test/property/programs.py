"""Checks random MLIR programs against their evaluation on dense arrays."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import runner
import sparsa
from formats import FEATURES
from functions import Function
from kernels import draw_extents
from results import check_result, wrong_places
from scalars import TYPES
from schedules import draw_schedule
from tensors import Builder

ORDERS = {1: 5, 2: 10, 0: 1.5, 3: 3, 4: 1, 5: 0.2, 6: 0.1, 8: 0.1}
MOST_RESULT_ELEMENTS = 400
MLIR_PATIENCE = 20


def printed_by_mlir(llvm, text):
    """The lines that the program prints when MLIR's own sparsifier compiles it, or None."""
    libraries = f"-shared-libs={llvm / 'lib/libmlir_c_runner_utils.so'}"
    for command in (
        [llvm / "bin/mlir-opt", "--sparsifier=enable-runtime-library=false"],
        [llvm / "bin/mlir-runner", "-e", "main", "-entry-point-result=void", libraries],
    ):
        try:
            text = subprocess.run(
                command,
                input=text,
                capture_output=True,
                text=True,
                errors="replace",
                check=True,
                timeout=MLIR_PATIENCE,
            ).stdout
        except subprocess.SubprocessError:
            return None
    return text.split()


def shows(printed, expected):
    """Whether the words that a program printed start with the expected elements."""
    words = printed[:-1] if expected.format else printed
    if expected.type.kind in "ib":
        values, allowance = np.array([int(word) for word in words]), expected.errors
    else:
        values = np.array([float(word) for word in words]).view(expected.type.dtype)
        # It prints six digits.
        allowance = expected.errors + 1e-5 * np.nan_to_num(abs(expected.data), posinf=0)
    return not wrong_places(values.reshape(expected.shape), expected.data, allowance).any()


def cross_check(llvm, text, expected, result):
    """Where MLIR gives the dense values too, the two results must also store as many entries."""
    printed = printed_by_mlir(llvm, text)
    if printed is None:
        return "MLIR fails"
    if not shows(printed, expected):
        return "MLIR differs from the dense result"
    # MLIR gives a level the wrong size if its blocks do not divide the shape.
    counts = expected.format and all(
        expected.shape[level.dimension] % level.block == 0 for level in expected.format.levels
    )
    entries = int(printed[-1]) if counts else None
    if entries not in (None, result.nnz):
        more = "more" if result.nnz > entries else "fewer"
        raise runner.MismatchError(f"{more} entries than MLIR stores\n{result.nnz}, not {entries}")
    return "MLIR agrees"


def run_executable(text, expected, schedule, threads, options):
    """In a process of its own, which a sanitizer can check for leaks as it ends."""
    only_compiles = runner.only_compiles(options)
    job = ["explain", f"--chip={options.chip}", "--emit=llvm"] if only_compiles else ["run"]
    command = [options.executable, *job, "-", f"--target={options.target}", f"--threads={threads}"]
    command += [f"--provider={options.provider}"] + ["--schedule", schedule] * bool(schedule)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise runner.MismatchError(
            f"exit status {done.returncode}: {done.stderr.lstrip('=' + os.linesep)}"
        )
    if not only_compiles and not shows(done.stdout.split(), expected):
        raise runner.MismatchError(f"other elements are printed\n{done.stdout}")
    return {}


def run(text, expected, schedule, threads, options):
    sparsa.set_num_threads(threads)
    function = sparsa.compile(
        text,
        target=options.target,
        provider=options.provider,
        chip=options.chip,
        schedule=schedule,
        entry="compute",
    )
    if runner.only_compiles(options):
        function.emit("llvm")
        return {}
    result = function()
    check_result(result, expected.format, expected.data, expected.errors)
    settled = int(np.isfinite(expected.errors).sum())
    figures = {
        "elements compared": settled,
        "elements left open by rounding or overflow": expected.data.size - settled,
    }
    if options.mlir:
        figures[cross_check(options.mlir, text, expected, result)] = 1
    return figures


def draw(choices, options):
    function = Function(choices)
    shape = draw_extents(choices, "shape", choices.pick("order", ORDERS), MOST_RESULT_ELEMENTS)
    expected = Builder(function).result("result", shape, choices.pick("type", TYPES), 0)
    text = function.text(expected)
    schedule, threads = draw_schedule(choices, 0.5), choices.pick("threads", [1, 2, 3])

    command = f"sparsa run FILE --target {options.target} --threads {threads}"
    if runner.only_compiles(options):
        command = f"sparsa explain FILE --target cuda --chip {options.chip} --emit ptx"
    command += f" --provider {options.provider}" + f" --schedule {schedule}" * bool(schedule)
    values = np.array2string(expected.data.ravel(), 96, threshold=100).replace("\n", "\n// ")
    return runner.Case(
        f"// {command}\n// The elements should be {values}\n{text}",
        ".mlir",
        function.coverage,
        partial(
            run_executable if options.executable else run,
            text,
            expected,
            schedule,
            threads,
            options,
        ),
    )


if __name__ == "__main__":
    parser = runner.parser_for(__doc__)
    parser.add_argument(
        "--mlir",
        type=Path,
        nargs="?",
        const=Path("/usr/lib/llvm-22"),
        metavar="LLVM",
        help="also compare with MLIR's own sparsifier, installed under this folder",
    )
    parser.add_argument(
        "--executable", type=Path, help="run each program with this sparsa command, not from Python"
    )
    sys.exit(runner.main(draw, parser.parse_args(), FEATURES))
