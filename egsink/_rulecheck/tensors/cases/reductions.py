"""Reductions, running sums, pools and convolutions."""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case


def cases() -> Cases:
    for theme in (_reductions, _running_sums, _pools, _convolutions):
        yield from theme()


def _first_large(a: Any, b: Any) -> Any:
    """It may be regrouped, but its operands may not swap."""
    return lax.select(a > 1, a, b)


def _reductions() -> Cases:
    def reduced(x: Any, how: Any, start: float, axes: tuple[int, ...]) -> Any:
        return lax.reduce(x, x.dtype.type(start), how, axes)

    for types, how, start, axes in (
        ("f32[3,3]", lax.add, 0, (0,)),
        ("f32[3,1]", lax.add, 0, (1,)),
        ("f32[3,2]", lax.add, -0.0, (1,)),
        ("f32[2,3,2]", lax.max, -jnp.inf, (2, 0)),
        ("f32[3,3]", lax.min, 1, (1,)),
        ("f32[3,3]", lax.mul, 1, (1,)),
        ("bf16[4,8]", lax.add, 0, (1,)),
        ("i8[3,4]", lax.add, 0, (1,)),
        ("bool[3,2]", lax.bitwise_and, True, (0,)),
        ("i32[2,3]", _first_large, 0, (1,)),
        ("i32[2,48]", _first_large, 0, (1,)),
        ("i32[2,40]", lax.add, 0, (1,)),
        ("i32[2,128]", lax.add, 1, (1,)),
        ("u8[64,2,2]", lax.min, 100, (0,)),
        ("f16[2,40]", lax.add, 0, (1,)),
    ):
        yield case(reduced, types, how=how, start=start, axes=axes)
    yield case(lambda x: lax.broadcast(x, (5,)).sum(0), "i32[3]")


def _window(x: Any, how: Any, start: float, lengths: Any, steps: Any = None, **more: Any) -> Any:
    padding = more.pop("padding", "VALID")
    steps = steps or (1,) * x.ndim
    return lax.reduce_window(x, x.dtype.type(start), how, lengths, steps, padding, **more)


def _running_sums() -> Cases:
    for n in (3, 17):
        yield from _running_sums_of(n)


def _running_sums_of(n: int) -> Cases:
    before, none = (n - 1, 0), (0, 0)
    down = partial(case, _window, lengths=(n, 1), padding=(before, none), how=lax.add, start=0)
    yield down(f"f32[{n},16]")
    yield down(f"f32[{n},16]", how=lax.max, start=-jnp.inf)
    yield down(f"i8[4,{n},4]", lengths=(1, n, 1), padding=(none, before, none))
    yield down(f"bf16[{n},16]")
    ints = partial(down, f"i32[{n},16]")
    yield ints(padding=(before[::-1], none))
    yield ints(lengths=(2, 1))
    yield ints(steps=(2, 1))
    yield ints(window_dilation=(2, 1))
    yield ints(start=1)
    yield ints(how=lambda a, b: lax.sub(a, b))
    yield down(f"f32[{n},16]", how=lambda a, b: lax.mul(a, b))


def _pools() -> Cases:
    def gradient(x: Any, g: Any, **how: Any) -> Any:
        return jax.vjp(partial(_window, **how), x)[1](g)

    largest: dict[str, Any] = {"how": lax.max, "start": -jnp.inf, "lengths": (2, 2)}
    pool = partial(case, _window, **largest)
    yield pool("f32[5,4]", steps=(2, 2))
    yield pool("f32[4,5]", how=lax.add, start=0, lengths=(2, 3), steps=(1, 2))
    yield pool("i8[2,4,3]", how=lax.min, start=127, lengths=(1, 3, 1))
    yield pool("bf16[4,4]", how=lax.add, start=0, lengths=(3, 3))
    yield pool("i32[4,4]", how=_first_large, start=0)
    yield pool("f32[4,4]", padding="SAME")
    yield pool("f32[5,5]", window_dilation=(2, 1))
    yield pool("f32[3,3]", base_dilation=(1, 2))
    back = partial(case, gradient, **largest, steps=(2, 2))
    yield back("f32[5,4] f32[2,2]")
    yield back(
        "f16[2,7,2] f16[2,2,2]", how=lax.min, start=jnp.inf, lengths=(1, 3, 1), steps=(1, 3, 1)
    )
    yield back("f32[4,4] f32[3,3]", steps=(1, 1))


def _convolutions() -> Cases:
    def convolved(x: Any, k: Any, layout: str, steps: Any = None, **how: Any) -> Any:
        steps, padding = steps or (1,) * (x.ndim - 2), how.pop("padding", "VALID")
        numbers = tuple(layout.split())
        return lax.conv_general_dilated(x, k, steps, padding, dimension_numbers=numbers, **how)  # type: ignore[arg-type]

    def in_loop(xs: Any, k: Any, **how: Any) -> Any:
        return lax.map(lambda x: convolved(x, k, **how), xs)

    line = partial(case, convolved, layout="NCH OIH NCH")
    yield line("f32[2,2,5] f32[3,2,2]", padding=((1, 2),))
    yield line("i32[2,3,6] i32[3,1,2]", feature_group_count=3, steps=(2,), rhs_dilation=(2,))
    yield line("f32[2,3,4] f32[3,1,1]", feature_group_count=3)
    yield line("i32[2,2,6] i32[2,2,3]", padding=((-1, 1),))
    yield line("i32[1,2,4] i32[4,1,2]", feature_group_count=2)
    yield line("i32[1,4,4] i32[2,2,2]", feature_group_count=2)
    yield line("i32[1,1,4] i32[2,1,2]", lhs_dilation=(2,), padding=((0, 0),))
    yield line("i32[2,1,4] i32[2,1,2]", batch_group_count=2)
    yield line("i8[1,2,4] i8[2,2,2]", preferred_element_type="int32")
    yield case(convolved, "f32[3,4,1,2] f32[2,2,2,1]", layout="HWCN WOHI CWNH", steps=(1, 2))
    yield case(in_loop, "i32[2,2,2,3,3] i32[2,2,2,2]", layout="NCHW OIHW NCHW")
    yield case(in_loop, "f32[2,4,2,2] f32[2,2,1]", layout="HNC OHI CHN", feature_group_count=2)
