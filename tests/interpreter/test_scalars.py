"""Exact values of single ops, and which of them may be folded."""

import math
import random
import struct

import pytest

from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.scalars import constant_result, meaning_of
from egsink._interpreter.values import attribute_text, parse_scalar, show
from egsink_mlir import attributes, parse


def op_of(text, operands):
    """`text` uses %a, %b and %c, whose types are those of the operand attributes."""
    types = [operand.partition(" : ")[2] or "i1" for operand in operands]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", types, strict=False))
    function = parse(f"func.func @f({arguments}) {{\n %r = {text}\n return\n}}").ops[0]
    return function.regions[0].blocks[0].ops[0]


def evaluate(text, *operands):
    op = op_of(text, operands)
    values = [
        None if operand.startswith("poison") else parse_scalar(operand, value.type)
        for operand, value in zip(operands, op.operands, strict=True)
    ]
    try:
        return show(meaning_of(op).apply(*values), op.results[0].type)
    except Undefined:
        return "undefined"


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("addi", 127, 1, "-128"),
        ("addi overflow<nsw>", 127, 1, "poison"),
        ("addi overflow<nuw>", 127, 1, "-128"),
        ("addi overflow<nuw>", -1, 1, "poison"),
        ("subi overflow<nuw>", 0, 1, "poison"),
        ("subi overflow<nsw>", 0, -128, "poison"),
        ("muli overflow<nsw>", -64, 2, "-128"),
        ("muli", "poison", 0, "poison"),
        ("andi", "poison", 0, "poison"),
        ("shli", 1, 8, "poison"),
        ("shli overflow<nsw>", 64, 1, "poison"),
        ("shli overflow<nsw>", -1, 7, "-128"),
        ("shli overflow<nuw>", -1, 1, "poison"),
        ("shrsi", -7, 1, "-4"),
        ("shrui", -7, 1, "124"),
        ("shrui exact", 7, 1, "poison"),
        ("divsi", -7, 2, "-3"),
        ("divsi exact", -7, 2, "poison"),
        ("divui", -7, 2, "124"),
        ("floordivsi", -7, 2, "-4"),
        ("ceildivsi", 7, -2, "-3"),
        ("ceildivui", -1, 2, "-128"),
        ("remsi", -7, 2, "-1"),
        ("remui", -7, 10, "9"),
        ("divsi", 1, 0, "undefined"),
        ("remsi", -128, -1, "undefined"),
        ("divui", 1, "poison", "undefined"),
        ("divsi", "poison", -1, "undefined"),
        ("divsi", "poison", 2, "poison"),
        ("maxsi", -1, 1, "1"),
        ("maxui", -1, 1, "-1"),
    ],
)
def test_integer_arithmetic(name, a, b, expected):
    name, _, flag = name.partition(" ")
    assert evaluate(f"arith.{name} %a, %b {flag} : i8", f"{a} : i8", f"{b} : i8") == expected


@pytest.mark.parametrize(
    ("text", "operands", "expected"),
    [
        ("arith.cmpi slt, %a, %b : i1", "true, false", "true"),
        ("arith.extsi %a : i1 to i8", "true", "-1"),
        ("arith.trunci %a overflow<nsw> : i32 to i8", "128 : i32", "poison"),
        ("arith.trunci %a overflow<nuw> : i32 to i8", "128 : i32", "-128"),
        ("arith.index_castui %a : i8 to index", "-1 : i8", "255"),
        ("arith.select %a, %b, %c : i8", "true, 1 : i8, poison : i8", "1"),
        ("arith.select %a, %b, %c : i8", "poison, 1 : i8, 1 : i8", "poison"),
        ("math.ctlz %a : i8", "0 : i8", "8"),
        ("math.cttz %a : i8", "12 : i8", "2"),
        ("math.ipowi %a, %b : i8", "-1 : i8, -3 : i8", "-1"),
        ("index.cmp ugt(%a, %b)", "-1 : index, 1 : index", "true"),
        ("arith.addf %a, %b : f32", "16777216.0 : f32, 1.0 : f32", "16777216.0"),
        ("arith.addf %a, %b : f16", "2048.0 : f16, 3.0 : f16", "2052.0"),
        ("arith.addf %a, %b : bf16", "256.0 : bf16, 1.0 : bf16", "256.0"),
        ("arith.mulf %a, %b : f16", "256.0 : f16, 256.0 : f16", "inf"),
        ("arith.mulf %a, %b fastmath<ninf> : f16", "256.0 : f16, 256.0 : f16", "poison"),
        ("arith.addf %a, %b fastmath<fast> : f32", "0x7FC00000 : f32, 1.0 : f32", "poison"),
        ("arith.divf %a, %b : f64", "1.0 : f64, -0.0 : f64", "-inf"),
        ("arith.divf %a, %b : f64", "0.0 : f64, 0.0 : f64", "nan"),
        ("arith.minimumf %a, %b : f32", "0.0 : f32, -0.0 : f32", "-0.0"),
        ("arith.maximumf %a, %b : f32", "1.0 : f32, 0x7FC00000 : f32", "nan"),
        ("arith.maxnumf %a, %b : f32", "1.0 : f32, 0x7FC00000 : f32", "1.0"),
        ("arith.cmpf une, %a, %b : f32", "1.0 : f32, 0x7FC00000 : f32", "true"),
        ("arith.cmpf one, %a, %b : f32", "1.0 : f32, 0x7FC00000 : f32", "false"),
        ("arith.fptosi %a : f32 to i8", "-128.9 : f32", "-128"),
        ("arith.fptosi %a : f32 to i8", "128.0 : f32", "poison"),
        ("arith.truncf %a upward : f32 to f16", "2049.0 : f32", "2050.0"),
        ("arith.truncf %a toward_zero : f32 to f16", "1.0e9 : f32", "65504.0"),
        # Rounding to a double first would make this a tie, and round it down.
        ("arith.sitofp %a : i64 to f32", f"{2**60 + 2**36 + 1} : i64", str(2.0**60 + 2.0**37)),
        ("math.fma %a, %b, %c : f32", "4097.0 : f32, 4097.0 : f32, -16785408.0 : f32", "1.0"),
        ("math.round %a : f64", "0.49999999999999994 : f64", "0.0"),
        ("math.roundeven %a : f32", "-0.5 : f32", "-0.0"),
        ("math.log %a : f32", "0.0 : f32", "-inf"),
        ("math.sqrt %a : f32", "-1.0 : f32", "nan"),
    ],
)
def test_other_ops(text, operands, expected):
    assert evaluate(text, *operands.split(", ")) == expected


@pytest.mark.parametrize(
    ("text", "operands", "expected"),
    [
        ("arith.subi %a, %b : i32", "2 : i32, 5 : i32", "-3 : i32"),
        ("arith.xori %a, %b : i1", "true, true", "false"),
        ("arith.addf %a, %b : f32", "1.5 : f32, 1.0 : f32", "2.500000e+00 : f32"),
        ("arith.divf %a, %b : f32", "1.0 : f32, 0.0 : f32", "0x7F800000 : f32"),
        ("index.sub %a, %b", "0 : index, 1 : index", "-1 : index"),
        ("arith.divsi %a, %b : i32", "1 : i32, 0 : i32", None),
        ("arith.shli %a, %b : i32", "1 : i32, 32 : i32", None),
        ("arith.divf %a, %b : f32", "0.0 : f32, 0.0 : f32", None),
        ("arith.maxnumf %a, %b : f32", "0.0 : f32, -0.0 : f32", None),
        ("arith.bitcast %a : f32 to i32", "0x7FC00000 : f32", None),
        ("math.exp %a : f32", "1.0 : f32", None),
        ("index.shru %a, %b", "-2 : index, 1 : index", None),
        ("arith.cmpi eq, %a, %b : index", "4294967296 : index, 0 : index", None),
        ("arith.addf %a, %b : f80", "1.0 : f80, 1.0 : f80", None),
    ],
)
def test_only_what_every_target_computes_is_folded(text, operands, expected):
    operands = operands.split(", ")
    assert constant_result(op_of(text, operands), operands) == expected


@pytest.mark.parametrize(
    ("text", "operands", "width", "expected"),
    [
        ("index.shru %a, %b", "-2 : index, 1 : index", 32, "2147483647 : index"),
        ("index.add %a, %b", "2147483647 : index, 1 : index", 32, "-2147483648 : index"),
        ("arith.cmpi eq, %a, %b : index", "65536 : index, 0 : index", 16, "true"),
        ("arith.index_castui %a : index to i64", "-1 : index", 32, "4294967295 : i64"),
        ("index.shl %a, %b", "1 : index, 32 : index", 32, None),
        ("index.sub %a, %b", "0 : index, 1 : index", 128, "-1 : index"),
        ("index.shl %a, %b", "1 : index, 64 : index", 128, None),
    ],
)
def test_a_stated_index_width_is_the_only_one_that_counts(text, operands, width, expected):
    operands = operands.split(", ")
    assert constant_result(op_of(text, operands), operands, width) == expected


@pytest.mark.parametrize("factor", [1, -3])
def test_a_folded_integer_of_any_length_can_be_read_back(factor):
    operands = [f"{factor} : i16384", "16000 : i16384"]
    folded = constant_result(op_of("arith.shli %a, %b : i16384", operands), operands)
    assert attributes.integer(folded) == factor << 16000


@pytest.mark.parametrize("type", FORMATS)
def test_floats_survive_their_bits_and_their_attribute(type):
    format, source = FORMATS[type], random.Random(0)
    for bits in [
        0,
        1,
        1 << format.width - 1,
        *(source.getrandbits(format.width) for _ in range(999)),
    ]:
        value = format.from_bits(bits)
        assert format.to_bits(value) == bits
        if not math.isnan(value):
            assert format.to_bits(attributes.floating(attribute_text(value, type))) == bits


def test_rounding_to_half_precision_matches_the_standard_library():
    source = random.Random(0)
    for _ in range(2000):
        value = math.ldexp(source.randrange(-4096, 4096), source.randrange(-40, 4))
        assert repr(FORMATS["f16"].round(value)) == repr(
            *struct.unpack("e", struct.pack("e", value))
        )
