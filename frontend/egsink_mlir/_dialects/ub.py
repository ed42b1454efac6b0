"""The ub dialect."""

from .._properties import Kind
from .._syntax import Dialect

dialect = Dialect("ub")

dialect.op("poison", "-> result", "$attrs{ <$value>} : !result", {"value": Kind("#ub.poison")})
dialect.op("unreachable", "->", "$attrs", terminator=True)
