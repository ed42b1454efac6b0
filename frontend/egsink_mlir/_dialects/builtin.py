"""The builtin dialect."""

from .._properties import STRING, SYMBOL_NAME
from .._syntax import Dialect

dialect = Dialect("builtin")

dialect.op(
    "module",
    "->",
    "{ $sym_name}$attributes @NextRegion()",
    {"sym_name": SYMBOL_NAME, "sym_visibility": STRING},
    isolated=True,
    unterminated=True,
)
dialect.op(
    "unrealized_conversion_cast", "inputs* -> outputs*", "{ $inputs : !inputs} to !outputs$attrs"
)
