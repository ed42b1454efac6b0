"""Where egsink enters JAX: when a whole program is lowered, and when a marked call inside one is.

`egsink.jax.jit` is `jax.jit` of the user's own function, with a mark among the parameters. There
is no wrapper, so checks, errors, signatures and caches are JAX's.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable
from typing import Any, Self

from jax._src import pjit, source_info_util, traceback_util, util
from jax._src.interpreters import mlir, pxla
from jax._src.lib import _jax  # type: ignore[attr-defined]

from egsink.jax._computation import OptimizedComputation
from egsink.jax._installing import installed_hooks
from egsink.jax._jaxprs import is_eager, is_tiny
from egsink.jax._nested import is_inlined, lower_apart
from egsink.jax._optimizer import Optimizer, Outcome, Program

traceback_util.register_exclusion(__file__)
# JAX traces some ops while it lowers, and would take our frames for the user's.
source_info_util.register_exclusion(os.path.dirname(os.path.dirname(__file__)) + os.sep)

_MARKED_PARAMETER = "compiler_options_kvs"


class Mark(tuple[tuple[str, Any], ...]):
    """The user's `compiler_options`, usually none, which also say who optimizes the function.

    Every transformation hands this parameter on to the calls that it derives, and every cache of
    compiled code has it in its key. Tracing ignores it, so that work is shared with `jax.jit`.
    """

    optimizer: Optimizer

    def __new__(cls, options: Iterable[tuple[str, Any]], optimizer: Optimizer) -> Self:
        mark = super().__new__(cls, options)
        mark.optimizer = optimizer
        return mark

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Mark) and self.optimizer is other.optimizer and super().__eq__(other)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __add__(self, other: tuple[Any, ...]) -> Mark:
        return Mark((*self, *other), self.optimizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_mark, (tuple(self), self.optimizer)


def _unpickled_mark(options: tuple[tuple[str, Any], ...], optimizer: Optimizer) -> Mark:
    installed_hooks()
    return Mark(options, optimizer)


class Hooks:
    """Making one installs them, or raises and changes nothing. Unmarked work passes through."""

    def __init__(self) -> None:
        self._lower_plain_program = pxla.lower_sharding_computation
        self._lower_plain_call = mlir._lowerings[pjit.jit_p].rule
        self._make_jit = pjit._cpp_pjit
        self._clear_lowerings = pjit._pjit_lower.cache_clear
        self._clear_fast_calls = _jax.PjitFunctionCache.clear_all
        self._tables_of_fast_calls = (
            pjit._cpp_pjit_cache_fun_only,
            pjit._cpp_pjit_cache_explicit_attributes,
        )
        for function in (pjit.PjitInfo, self._lower_plain_program, self._lower_plain_call):
            if _MARKED_PARAMETER not in inspect.signature(function).parameters:
                raise LookupError(f"{function.__name__} takes no {_MARKED_PARAMETER}")
        self._for_unmarked: Optimizer | None = None
        pxla.lower_sharding_computation = self._lower_program
        mlir.register_lowering(pjit.jit_p, self._lower_call, cacheable=False)

    def marked(self, jitted: Any, optimizer: Optimizer) -> Any:
        """A twin of what `jax.jit` returned."""
        info = jitted._jit_info
        mark = Mark(info.compiler_options_kvs, optimizer)
        return self._make_jit(jitted._fun, info._replace(compiler_options_kvs=mark))

    def optimize_unmarked(self, optimizer: Optimizer | None) -> None:
        self._for_unmarked = optimizer
        # Every function passes the hook again. Unlike `jax.clear_caches`, this keeps the traces,
        # and the machine code of each module.
        self._clear_lowerings()
        for table in self._tables_of_fast_calls:
            table.clear()
        self._clear_fast_calls()

    def _lower_program(self, jaxpr: Any, api: str, name: str, *args: Any, **kwargs: Any) -> Any:
        plain = self._lower_plain_program(jaxpr, api, name, *args, **kwargs)
        mark = kwargs[_MARKED_PARAMETER]
        is_marked = isinstance(mark, Mark)
        optimizer = mark.optimizer if is_marked else self._for_unmarked
        if optimizer is None:
            return plain
        is_symbolic = plain.compile_args["shape_poly_state"].uses_dim_vars
        tiny = not is_symbolic and optimizer.settings.has_default_options and is_tiny(jaxpr)
        if not is_marked and (tiny or kwargs["lowering_parameters"].for_export or is_eager(jaxpr)):
            return plain
        program = Program(name, tuple(plain._platforms), is_symbolic, tiny)
        return OptimizedComputation(plain, _improve_once(plain.stablehlo(), program, optimizer))

    def _lower_call(self, ctx: Any, *operands: Any, **params: Any) -> Any:
        mark = params[_MARKED_PARAMETER]
        if not isinstance(mark, Mark) or is_inlined(params):
            return self._lower_plain_call(ctx, *operands, **params)
        return lower_apart(self._lower_plain_call, mark.optimizer, ctx, operands, params)


@util.weakref_lru_cache
def _improve_once(module: Any, program: Program, optimizer: Optimizer) -> Outcome:
    """JAX lowers and compiles a module once, even for arguments that are placed differently."""
    return optimizer.improve(module, program)
