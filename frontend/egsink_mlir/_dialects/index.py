"""The index dialect."""

from .._properties import Integer, Keywords
from .._syntax import Dialect

dialect = Dialect("index")

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")

dialect.op(
    "add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs "
    "shru and or xor",
    "lhs: index, rhs: index -> result: index",
    " $lhs, $rhs$attrs",
)
dialect.op(
    "cmp",
    "lhs: index, rhs: index -> result: i1",
    " $pred($lhs, $rhs)$attrs",
    {"pred": Keywords({word: f"#index<cmp_predicate {word}>" for word in PREDICATES})},
)
dialect.op("casts castu", "input -> output", " $input$attrs : !input to !output")
dialect.op("constant", "-> result: index", "$attrs $value", {"value": Integer("index")})
dialect.op(
    "bool.constant",
    "-> result: i1",
    "$attrs $value",
    {"value": Keywords({"true": "true", "false": "false"})},
)
dialect.op("sizeof", "-> result: index", "$attrs")
