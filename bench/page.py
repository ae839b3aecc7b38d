"""Turns the JSON files of `python -m bench` into Markdown tables and a plot."""

import argparse
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from .kernels import COUSIN_GOAL, GOALS, KERNELS
from .weights import Weights

# A case of a JSON file, with its file's target, machine and scale.
Row = dict[str, Any]

BY_NAME = {kernel.name: kernel for kernel in KERNELS}
INK, FAINT, BLUE, RED = "#24292f", "#d0d7de", "#86aedb", "#cf222e"


def _read(paths: Sequence[Path]) -> list[Row]:
    """A later file's case replaces an earlier one's. The kernels come in the harness's order."""
    rows = {}
    for path in paths:
        run = json.loads(path.read_text())
        setting = {"target": run["target"], "machine": run["machine"], "scale": run.get("scale", 1)}
        for row in run["cases"]:
            # On the GPU, the host's threads take no part.
            row |= setting | ({"threads": 0} if run["target"] == "cuda" else {})
            rows[*setting.values(), row["kernel"], row["input"], row["threads"]] = row
    return sorted(rows.values(), key=lambda row: list(BY_NAME).index(row["kernel"]))


def _split(rows: Iterable[Row], key: str | Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row) if callable(key) else row[key], []).append(row)
    return groups


def _setting(row: Row) -> str:
    scale = f", at {row['scale']:g} times the size" if row["scale"] != 1 else ""
    return f"{row['machine']}{scale}"


def _threads(count: int) -> str:
    return f", {count} thread{'s' * (count > 1)}" if count else ""


def _goal(row: Row) -> float | None:
    return GOALS[row["target"]][BY_NAME[row["kernel"]].family][1]


def _markdown(title: str, head: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    first, *rest = (f"| {' | '.join(line)} |".replace("  ", " ") for line in (head, *lines))
    return "\n".join([f"{title}\n", first, "|---|" + "---:|" * (len(head) - 1), *rest])


def _ratio_table(title: str, rows: list[Row]) -> str:
    def cell(row: Row | None) -> str:
        if row is None or not row["ratio"]:
            return "no result" if row else ""
        return f"{row['ratio']:.2f} ({row['of_limit']:.0%})"

    def preparation(row: Row) -> float:
        return float(row["facts"].get("sparsa", {}).get("preparation_seconds", 0))

    kernels, lines = _split(rows, "kernel"), []
    for name, group in _split(rows, "input").items():
        cells = [cell(next((r for r in group if r["kernel"] == k), None)) for k in kernels]
        entries = float(f"{max(row['entries'] for row in group) / 1e6:.2g}")
        lines.append(
            [f"`{name}`", f"{entries:g}M", *cells, f"{max(map(preparation, group)) * 1e3:.1f}"]
        )
    footers: dict[str, Callable[[list[Row]], str]] = {
        "Geometric mean": lambda rated: f"{geometric_mean(row['ratio'] for row in rated):.2f}",
        "Goal": lambda rated: str(_goal(rated[0]) or ""),
        "Preparation, median in calls": lambda rated: (
            f"{median(preparation(row) / row['seconds']['sparsa'] for row in rated):.1f}"
        ),
    }
    columns = [[row for row in group if row["ratio"]] for group in kernels.values()]
    for name, footer in footers.items():
        lines.append([name, "", *(footer(rated) if rated else "" for rated in columns), ""])
    head = ["Input", "Entries", *kernels, "Longest preparation, ms"]
    return _markdown(f"{title}: ratio (share of the limit)", head, lines)


def _cousin_table(title: str, rows: list[Row]) -> str:
    lines = []
    for name, group in _split(rows, "kernel").items():
        worst, input = max((row["over_named"], row["input"]) for row in group)
        mean = geometric_mean(row["over_named"] for row in group)
        lines.append([name, BY_NAME[name].cousin_of, f"{mean:.2f}", f"{worst:.2f} on `{input}`"])
    title = f"{title}: time over the named kernel's, with a goal of {COUSIN_GOAL} at most"
    return _markdown(title, ["Cousin", "Named kernel", "Mean", "Worst"], lines)


def _scaling_table(title: str, rows: list[Row]) -> str:
    def mean_time(runs: list[Row]) -> float:
        return geometric_mean(row["seconds"]["sparsa"] for row in runs)

    def cell(runs: list[Row], fewest: list[Row]) -> str:
        speed_up, ratios = mean_time(fewest) / mean_time(runs), [row["ratio"] for row in runs]
        return f"{speed_up:.2f}" + (f" ({geometric_mean(ratios):.2f})" if all(ratios) else "")

    counts, lines = sorted(_split(rows, "threads")), []
    for name, group in _split(rows, "kernel").items():
        # Only inputs that ran at every count can be compared.
        whole = [
            r for runs in _split(group, "input").values() if len(runs) == len(counts) for r in runs
        ]
        if runs := _split(whole, "threads"):
            cells = (cell(runs[count], runs[counts[0]]) for count in counts)
            lines.append([name, str(len(runs[counts[0]])), *cells])
    head = ["Kernel", "Inputs", *(_threads(count)[2:] for count in counts)]
    return _markdown(f"{title}: mean speed-up (mean ratio)", head, lines)


def _table_of(row: Row) -> object:
    kernel = BY_NAME[row["kernel"]]
    return kernel.dtype if kernel.takes is Weights else kernel.takes


def tables(rows: list[Row]) -> Iterator[str]:
    for setting, group in _split(rows, _setting).items():
        by_threads = _split(group, "threads")
        for count in sorted({min(by_threads), max(by_threads)}):
            title = setting + _threads(count)
            named = [row for row in by_threads[count] if not BY_NAME[row["kernel"]].cousin_of]
            for alike in _split(named, _table_of).values():
                if any(row["ratio"] for row in alike):
                    yield _ratio_table(title, alike)
            if cousins := [row for row in by_threads[count] if row.get("over_named")]:
                yield _cousin_table(title, cousins)
        if len(by_threads) > 1:
            yield _scaling_table(setting, [row for row in group if "sparsa" in row["seconds"]])


def _line_of(row: Row) -> str:
    """2:4 kernels share a line whatever their tokens."""
    kernel = BY_NAME[row["kernel"]]
    is_two_four = kernel.takes is Weights
    return f"2:4 {kernel.family} {kernel.name.split('-')[-1]}" if is_two_four else kernel.name


def _draw(axes: Any, title: str, lines: dict[str, list[Row]]) -> None:
    for place, rows in enumerate(lines.values()):
        ratios = [row["ratio"] for row in rows]
        heights = [place + 0.36 * ((n + 0.5) / len(rows) - 0.5) for n in range(len(rows))]
        mean = geometric_mean(ratios)
        mark = partial(axes.plot, linestyle="", clip_on=False)
        mark(ratios, heights, marker="o", ms=3.5, mew=0, color=BLUE, label="an input")
        mark(mean, place, marker="D", ms=5, mew=0, color=INK, label="geometric mean", zorder=4)
        if goal := _goal(rows[0]):
            mark(goal, place, marker="|", ms=12, mew=1.8, color=RED, label="goal", zorder=3)
        axes.text(1.01, place, f"{mean:.2f}", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color=INK, linewidth=0.7, zorder=1)
    axes.set_yticks(range(len(lines)), lines)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_title(title, loc="left", fontsize=9, fontweight="bold")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(import_module("matplotlib.ticker").LogLocator(2, (1, 1.5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(length=0, labelbottom=True)
    axes.grid(axis="x", color=FAINT, linewidth=0.5)
    axes.spines[:].set_visible(False)


def plot(rows: list[Row], path: Path) -> None:
    """A panel for each machine, at the usual size if there is one, and on its most threads."""
    panels = {}
    for group in _split((row for row in rows if row["ratio"]), "machine").values():
        runs = _split(group, lambda row: (row["scale"] == 1, row["scale"], row["threads"]))
        shown = runs[max(runs)]
        panels[_setting(shown[0]) + _threads(shown[0]["threads"])] = _split(shown, _line_of)
    # Text stays text and names are not random, so the file is small and the same each time.
    style = {"font.size": 8.5, "svg.fonttype": "none", "svg.hashsalt": "sparsa"}
    import_module("matplotlib").rcParams.update(style | {"font.sans-serif": ["DejaVu Sans"]})
    heights = [len(lines) for lines in panels.values()]
    size = (7.5, 0.23 * sum(heights) + 0.5 * len(heights) + 0.5)
    figure = import_module("matplotlib.figure").Figure(size, layout="constrained")
    column = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, lines) in zip(column, panels.items(), strict=True):
        _draw(axes, title, lines)
    column[-1].set_xlabel("Best peer's time over Sparsa's")
    marks = {
        line.get_label(): line
        for axes in column
        for line in axes.lines
        if line.get_marker() != "None"
    }
    figure.legend(marks.values(), marks, loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
    if path.suffix == ".svg":
        text = re.sub(r'( [xy]="-?\d+\.\d)\d+', r"\1", path.read_text())
        path.write_text(re.sub(r"\s*\n\s*", "\n", text))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.page", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="later cases replace earlier ones")
    parser.add_argument("--plot", type=Path, help="an .svg or .png file to write")
    options = parser.parse_args()
    try:
        rows = _read(options.files)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{error!r}; pass files that 'python -m bench --json' wrote")
    if options.plot and not any(row["ratio"] for row in rows):
        parser.error("no case has a ratio to plot; measure with peers")
    print("\n\n".join(tables(rows)))
    if options.plot:
        plot(rows, options.plot)


if __name__ == "__main__":
    main()
