"""Names, aliases and the choice of form."""

import pytest

from egsink_mlir import parse, print_module, print_module_with_lines, print_op, verify
from egsink_mlir.ir import Op, Value

FUNCTION = """\
func.func @f(%flag: i1, %x: i32) -> i32 {
  %pair:2 = scf.if %flag -> (i32, i32) {
    %t = arith.addi %x, %x overflow<nsw> {tag} : i32 loc("a.c":1:2)
    scf.yield %t, %x : i32, i32
  } else {
    %t = arith.muli %x, %x : i32
    scf.yield %t, %t : i32, i32
  }
  scf.if %flag {
  }
  cf.br ^next(%pair#1 : i32)
^next(%0: i32):
  cf.br ^last
^last:
  return %0 : i32
}
"""


def shape(module):
    """Which definition each operand and successor refers to."""
    numbers = {}
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for each in [*op.results, *blocks, *(value for b in blocks for value in b.arguments)]:
            numbers[each] = len(numbers)
    return numbers, [
        [numbers[each] for each in op.operands + op.successors] for op in module.walk()
    ]


def test_tidy_text_comes_back_as_it_was():
    module = parse(FUNCTION)
    assert print_module(module) == FUNCTION
    assert print_op(module.ops[0]) + "\n" == FUNCTION


@pytest.mark.parametrize("hint", [None, "x", "0", "r#1", "bb1", "not valid", "9lives", ""])
@pytest.mark.parametrize("generic", [False, True])
def test_any_hints_give_unique_names(hint, generic):
    module = parse(FUNCTION)
    named, expected = shape(module)
    for each in named:
        each.name = hint
    assert shape(parse(print_module(module, generic=generic)))[1] == expected


def test_a_new_value_does_not_take_a_later_values_name():
    module = parse(FUNCTION)
    module.ops[0].regions[0].blocks[0].ops.insert(0, Op("index.sizeof", results=[Value("index")]))
    assert "%1 = index.sizeof" in print_module(module)
    assert "^next(%0: i32)" in print_module(module)


def test_a_forward_reference_keeps_its_name_from_inner_definitions():
    module = parse(
        """"a.use"(%late) : (index) -> ()
        "a.region"() ({ %inner = index.sizeof }) : () -> ()
        %late = index.sizeof"""
    )
    named, expected = shape(module)
    for each in named:
        each.name = "same"
    again = parse(print_module(module))
    verify(again)
    assert shape(again)[1] == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda op: op.properties.update(unknown="1 : i8"),
        lambda op: op.properties.update(overflowFlags="1 : i8"),
        lambda op: op.attributes.update(overflowFlags="unit"),
        lambda op: op.operands.append(op.operands[0]),
        lambda op: setattr(op.results[0], "type", "i64"),
    ],
)
def test_an_op_that_its_format_cannot_hold_is_printed_generically(change):
    op = next(op for op in parse(FUNCTION).walk() if op.name == "arith.addi")
    change(op)
    assert print_op(op).startswith('%t = "arith.addi"(%x, %x')


def test_long_aliases_are_folded_back_and_unused_ones_dropped():
    text = """\
#map = affine_map<(d0) -> (d0 + 1)>
!buffer = memref<4xf32, #map>
%a = "a.b"() {maps = [#map], own = #a.c<affine_map<(d0) -> (d0 + 1)>>} : () -> !buffer
"""
    assert print_module(parse("!unused = tensor<1x2x3x4xf32>\n" + text)) == text


def test_each_op_has_its_output_line():
    module = parse("!long = tensor<1x2x3x4xf32>\nfunc.func private @g(!long)\n" + FUNCTION)
    text, lines = print_module_with_lines(module)
    assert text == print_module(module)
    assert lines == {op: op.line for op in module.walk()}


def test_no_ops_print_as_an_empty_module():
    assert print_module(parse("// nothing")) == "module {\n}\n"
