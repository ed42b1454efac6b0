"""A lowered program with its module replaced, which JAX compiles and calls as it would its own."""

from __future__ import annotations

import copy
import functools
from typing import Any

from jax._src import traceback_util
from jax._src.interpreters import pxla

from egsink.jax import _measuring
from egsink.jax._answers import Version
from egsink.jax._optimizer import Outcome

traceback_util.register_exclusion(__file__)


class OptimizedComputation(pxla.MeshComputation):
    def __init__(self, original: Any, outcome: Outcome) -> None:
        vars(self).update(vars(original))
        self._hlo = outcome.module() or original.stablehlo()
        self._outcome = outcome
        self._by_version: dict[Version | None, Any] = {None: original}
        self._for_calls: Any = None

    def compile(self, *args: Any, **kwargs: Any) -> Any:
        # `Lowered.compile` passes its keywords. A call of the jitted function passes nothing.
        if args or kwargs or not self._outcome.wants_measuring:
            return self._compile_or_fall_back(self._outcome.default, *args, **kwargs)
        if self._for_calls is None:
            self._for_calls = self._measured_executable()
        return self._for_calls

    def _compile_or_fall_back(self, version: Version | None, *args: Any, **kwargs: Any) -> Any:
        if version is None:
            return self._of(None).compile(*args, **kwargs)
        try:
            return self._of(version).compile(*args, **kwargs)
        except RuntimeError as error:
            failure = error
        # If the fault is the program's own, this raises just as under `jax.jit`.
        original = self._of(None).compile(*args, **kwargs)
        with self._outcome.falling_back("XLA cannot compile what egsink made"):
            raise failure
        return original

    def _of(self, version: Version | None) -> Any:
        if version not in self._by_version:
            assert version is not None
            twin = copy.copy(self._by_version[None])
            twin._hlo, twin._executable = self._outcome.module_of(version), None
            self._by_version[version] = twin
        return self._by_version[version]

    def _measured_executable(self) -> Any:
        outcome, devices = self._outcome, self._device_list
        if obstacle := self._obstacle_to_measuring():
            outcome.cannot_measure(obstacle)
        if obstacle or devices is None:
            return self._compile_or_fall_back(outcome.default)
        key = _measuring.key_of(outcome, devices[0], tuple(self._compiler_options_kvs))
        if outcome.is_measured or _measuring.recall(outcome, key):
            return self._compile_or_fall_back(outcome.fastest)
        executable = copy.copy(self._compile_or_fall_back(outcome.default))
        if outcome.wants_measuring:
            executable._unsafe_call = functools.partial(self._first_call, executable, key)
        return executable

    def _obstacle_to_measuring(self) -> str | None:
        if any(self.compile_args[name] for name in ("ordered_effects", "unordered_effects", "mut")):
            return "its effects would be repeated"
        if self._device_list is not None and not self._device_list.is_fully_addressable:
            return "its processes might choose differently"
        return None

    def _first_call(self, executable: Any, key: str | None, *arguments: Any) -> Any:
        """Turns `executable` into the fastest one, before JAX hands it to its fast path."""
        outcome, executable._unsafe_call = self._outcome, None
        kept = sorted(self.compile_args["kept_var_idx"])
        donated = {index for index, is_ in zip(kept, self._donated_invars, strict=True) if is_}

        def runner(version: Version | None) -> _measuring.Run:
            other = self._of(version).compile()
            if _placement(other) != _placement(executable):
                raise RuntimeError("it places its arguments or results differently")
            return other.unsafe_call  # type: ignore[no-any-return]

        results = _measuring.first_call(outcome, runner, arguments, donated, key)
        if outcome.is_measured:
            fastest = self._of(outcome.fastest)
            self._by_version = {None: self._of(None), outcome.fastest: fastest}
            for slot in pxla.MeshExecutable.__slots__:
                setattr(executable, slot, getattr(fastest.compile(), slot))
        return results


def _placement(executable: Any) -> tuple[Any, ...]:
    shardings = (executable._in_shardings, executable._out_shardings)
    return *shardings, executable._xla_in_layouts, executable._xla_out_layouts
