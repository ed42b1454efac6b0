"""The math dialect."""

from .._syntax import Dialect
from .arith import BINARY, FASTMATH, UNARY

dialect = Dialect("math")

FLAGS = "{ fastmath$fastmath}$attrs"

dialect.op(
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log "
    "log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
    UNARY,
    f" $operand{FLAGS} : !result",
    FASTMATH,
)
dialect.op("absi ctlz cttz ctpop", UNARY, " $operand$attrs : !result")
dialect.op("atan2 copysign powf", BINARY, f" $lhs, $rhs{FLAGS} : !result", FASTMATH)
dialect.op("ipowi", BINARY, " $lhs, $rhs$attrs : !result")
dialect.op("fpowi", "lhs, rhs -> result: lhs", f" $lhs, $rhs{FLAGS} : !lhs, !rhs", FASTMATH)
dialect.op(
    "fma", "a: result, b: result, c: result -> result", f" $a, $b, $c{FLAGS} : !result", FASTMATH
)
dialect.op(
    "clampf",
    "value: result, min: result, max: result -> result",
    f" $value to [$min, $max]{FLAGS} : !result",
    FASTMATH,
)
dialect.op(
    "isfinite isinf isnan isnormal",
    "operand -> result: boolean(operand)",
    " $operand$attrs : !operand",
    FASTMATH,
)
dialect.op(
    "sincos", "operand -> sin: operand, cos: operand", f" $operand{FLAGS} : !operand", FASTMATH
)
