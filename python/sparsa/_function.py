"""Compiled functions."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from operator import index
from typing import Any

from . import _native
from ._create import asarray
from ._names import member_named
from ._native import Device, Error, Provider, Stage, Storage
from ._numbers import NUMBERS, number_as
from ._tensor import Operand, Tensor
from ._tracking import needs_tracking


class Function:
    """A program that is compiled on first use, once for each combination of operand types."""

    def __init__(self, text: str, options: Mapping[str, Any]) -> None:
        """`options` holds the other arguments of `compile`, by name."""
        self.text, self._options = text, options
        self._key = repr((text, options))
        self._is_mlir = "func.func" in text and "@" in text
        self._native = _native_function(text, self._is_mlir, **options)
        self.operand_names = tuple(self._native.operand_names())
        formats = options["formats"]
        self._operand_formats = {
            place: formats[name] for place, name in enumerate(self.operand_names) if name in formats
        }
        self._needs_adjusting = self._is_mlir or bool(self._operand_formats)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        """Gives one result as it is, several as a tuple, and none as None."""
        # The usual call, which needs no sorting of its operands.
        if not arguments and tuple(named) == self.operand_names:
            return self._call(tuple(named.values()))
        return self._call(self._in_order(arguments, named))

    def _call(self, operands: Sequence[Any]) -> Any:
        if needs_tracking(operands):
            from .torch._calls import call

            return call(self, operands)
        return self._native.call(operands, self._adjusted if self._needs_adjusting else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(compile, **self._options), (self.text,)

    def __repr__(self) -> str:
        return f"<sparsa.Function {'of MLIR' if self._is_mlir else repr(self.text)}>"

    def explain(self, /, *arguments: Any, **named: Any) -> str:
        """The plan of each kernel for these operands, its provider and the reasons."""
        storages = self._storages(self._in_order(arguments, named))
        return self._native.explain(storages, None)

    def plan(self, /, *arguments: Any, **named: Any) -> str:
        """Makes a call, and gives the schedules that ran, as text to pass as `schedule`."""
        return self._native.plan(self._storages(self._in_order(arguments, named)))

    def emit(self, stage: str, /, *arguments: Any, **named: Any) -> str:
        """The program after linalg, plan, iter, loops, llvm, asm or ptx."""
        storages = self._storages(self._in_order(arguments, named))
        return self._native.explain(storages, member_named(Stage, stage, "stage"))

    def _in_order(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> Sequence[Any]:
        if self._is_mlir:
            if named:
                raise TypeError("an MLIR function takes its operands by position")
            return arguments
        if not arguments and len(named) == len(self.operand_names):
            try:
                return [named[name] for name in self.operand_names]
            except KeyError:
                pass
        given = (
            ", ".join([f"{len(arguments)} by position"] * bool(arguments) + list(named)) or "none"
        )
        raise TypeError(f"pass the operands {', '.join(self.operand_names)} by name; got {given}")

    def _storages(self, operands: Sequence[Any]) -> list[Storage]:
        return self._adjusted(operands, _native.read_operands(operands))

    def _adjusted(self, operands: Sequence[Any], storages: list[Storage]) -> list[Storage]:
        if self._is_mlir:
            self._fit_signature(operands, storages)
        return self._formatted(storages)

    def _formatted(self, storages: list[Storage]) -> list[Storage]:
        for place, name in self._operand_formats.items():
            if storages[place].format.describe() != name:
                storages[place] = asarray(Tensor(storages[place]), name)._storage
        return storages

    def _fit_signature(self, operands: Sequence[Any], storages: list[Storage]) -> None:
        """Numbers have no type, nor other libraries' sparse arrays a format, that must be kept."""
        if all(isinstance(operand, Tensor) for operand in operands):
            return
        declared = self._native.argument_types(storages)
        for place, (operand, (element_type, format)) in enumerate(
            zip(operands, declared, strict=False)
        ):
            if type(operand) in NUMBERS:
                storages[place] = number_as(operand, element_type, f"argument {place}")
            elif not (isinstance(operand, Operand) or storages[place].is_dense or format.is_dense):
                storages[place] = storages[place].convert(format)


@lru_cache(1024)
def function_with(key: str) -> Function:
    """A function from its `_key`, which is how a traced graph names one."""
    from ast import literal_eval

    return Function(*literal_eval(key))


def _native_function(
    text: str,
    is_mlir: bool,
    *,
    formats: Mapping[str, str],
    sizes: Mapping[str, int],
    target: str | None,
    provider: str,
    deterministic: bool,
    schedule: str,
    tune: bool | float,
    chip: str,
    entry: str,
) -> _native.Function:
    if is_mlir and (formats or sizes):
        raise Error("an MLIR program states formats and sizes in its types; leave them out")
    options = _native.CompileOptions()
    options.chip, options.deterministic, options.schedule = chip, deterministic, schedule
    options.tuning_seconds = _native.USUAL_TUNING_SECONDS if tune is True else float(tune)
    options.provider = member_named(Provider, provider, "provider")
    device = None if target is None else member_named(Device, target, "target")
    return _native.Function(text, is_mlir, entry, formats, sizes, device, options)


def compile(
    text: str,
    formats: Mapping[str, str] | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
    target: str | None = None,
    provider: str = "auto",
    deterministic: bool = False,
    schedule: str = "",
    tune: bool | float = False,
    chip: str = "",
    entry: str = "",
) -> Function:
    """A function from index notation, called with named operands, or from MLIR, with positional.

    `formats` names the format of the result, an intermediate or an operand, and `sizes` the size of
    an index that no operand fixes. Without a `target`, work runs on the GPU if an operand lives
    there. The `provider` "vendor" leaves products to NVIDIA's libraries. `entry` picks a function
    of an MLIR module. With `tune`, each kernel times its schedules on each new kind of operands,
    for 5 seconds at most or for as many as it gives, and the fastest is remembered on disk.
    """
    if text.endswith((".mlir", ".txt")) and "=" not in text:
        raise Error(f"{text!r} names a file; pass the text that it holds")
    if isinstance(formats, str):
        raise TypeError(f"formats are given by tensor, as in {{'A': {formats!r}}}")
    options = {
        "formats": dict(formats or {}),
        "sizes": {name: index(size) for name, size in (sizes or {}).items()},
        "target": target,
        "provider": provider,
        "deterministic": deterministic,
        "schedule": schedule,
        "tune": tune,
        "chip": chip,
        "entry": entry,
    }
    return Function(text, options)
