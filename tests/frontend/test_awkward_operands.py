"""mlir-opt reads each custom form as the generic one, whatever the optimizer made of the op."""

from pathlib import Path

import pytest

from egsink_mlir import parse, print_module
from egsink_mlir.ir import Op, Value

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.mlir"))
# The changed programs need not be valid, since only their syntax is at stake.
FLAGS = (
    "--mlir-print-op-generic",
    "--mlir-very-unsafe-disable-verifier-on-parsing",
    "--verify-each=false",
)
SWITCH = """\
func.func private @pair() -> (i32, i32)
func.func @f(%s: i32) -> i32 {
  %p:2 = call @pair() : () -> (i32, i32)
  %q:2 = call @pair() : () -> (i32, i32)
  "cf.switch"(%q#0, %p#1, %q#1)[^out, ^out] <{
    case_operand_segments = array<i32: 1>, case_values = dense<1> : vector<1xi32>,
    operandSegmentSizes = array<i32: 1, 1, 1>}> : (i32, i32, i32) -> ()
^out(%r: i32):
  return %r : i32
}
"""


def results_of_one_op(op):
    source = Op("my.source", results=[Value(v.type) for v in [Value("i1"), *op.operands]])
    op.operands = source.results[1:]
    return [source]


def results_of_separate_ops(op):
    sources = [Op("my.source", results=[Value("i1"), Value(v.type)]) for v in op.operands]
    op.operands = [source.results[1] for source in sources]
    return sources


def tagged(op):
    op.attributes["my.tag"] = "unit"
    return []


@pytest.mark.parametrize("change", [results_of_one_op, results_of_separate_ops, tagged])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_the_custom_form_says_what_the_generic_form_says(sample, change, mlir_opt):
    module = parse(sample.read_text(encoding="utf-8"))
    for parent in list(module.walk()):
        for block in (block for region in parent.regions for block in region.blocks):
            block.ops = [each for op in block.ops for each in (*change(op), op)]
    custom, generic = print_module(module), print_module(module, generic=True)
    assert mlir_opt(custom, *FLAGS) == mlir_opt(generic, *FLAGS)


@pytest.mark.parametrize("version", [19, 22])
def test_a_switch_passes_one_of_several_results_to_its_default(version, mlir_opt):
    printed = print_module(parse(SWITCH))
    assert "default: ^out(%p_2 : i32)" in printed
    assert mlir_opt(printed, version=version) == mlir_opt(SWITCH, version=version)
