"""Integers with more digits than Python's `int` and `str` convert."""

import pytest

from egsink_mlir import attributes, parse, print_module, verify
from egsink_mlir.errors import SourceError

POWER = "1" + "0" * 4900


def reprinted(value):
    module = parse(f"%k = arith.constant {value}")
    verify(module)
    return print_module(module).removeprefix("%k = arith.constant ").rstrip()


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (f"{POWER} : i16384", f"{POWER} : i16384"),
        (f"-00{POWER} : i16384", f"-{POWER} : i16384"),
        (f"{hex(10**4900)} : i16384", f"{POWER} : i16384"),
        (f"0x{'F' * 4096} : i16384", "-1 : i16384"),
        (f"dense<{hex(10**4900)}> : vector<2xi16384>", f"dense<{POWER}> : vector<2xi16384>"),
        (f"0x{'F' * 1_000_000} : i4000000", f"0x{'F' * 1_000_000} : i4000000"),
    ],
    ids=["decimal", "negative", "hex", "wrapped", "elements", "too long to convert"],
)
def test_a_wide_constant_gets_its_one_spelling(written, printed):
    assert reprinted(written) == printed


def test_its_value_is_known():
    assert attributes.integer(f"-{POWER} : i16384") == -(10**4900)
    assert attributes.dense_elements(f"dense<[1, {POWER}]> : vector<2xi16384>") == [1, 10**4900]


def test_one_that_does_not_fit_is_refused_briefly():
    with pytest.raises(SourceError, match=r"error: 10{49}\.\.\. does not fit in i16000"):
        reprinted(f"{POWER} : i16000")
