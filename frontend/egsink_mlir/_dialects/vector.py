"""The vector dialect."""

from .._properties import STRING, Enum
from .._syntax import Dialect

dialect = Dialect("vector")

PUNCTUATION = Enum("#vector.punctuation", "no_punctuation newline comma open close", "newline")

dialect.op(
    "print",
    "source? ->",
    "{ $source : !source}{ str $stringLiteral}{ punctuation $punctuation}{ str $stringLiteral}$attrs",
    {"stringLiteral": STRING, "punctuation": PUNCTUATION},
)
