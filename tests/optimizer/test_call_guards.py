"""Each reason for which a pass leaves a call has a program that would go wrong without it."""

import re
import subprocess

import pytest

import egsink
from egsink_mlir import MAX_NESTING
from llvm_tools import tool
from optimizing import ROOT, differences, optimize, outlines

PROGRAMS = {
    re.search(r"@(\w+)", part)[1]: part
    for file in sorted((ROOT / "tests/programs/calls").glob("*.mlir"))
    for part in file.read_text(encoding="utf-8").split("// -----")
}


def mlir_opt(text, *flags):
    done = subprocess.run([tool("mlir-opt"), *flags], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_pass_applies_only_where_it_may(name):
    """A program names the passes that it needs under `applies:`, and the others under `never:`."""
    text = PROGRAMS[name]
    result = optimize(text)
    noted = re.findall(r"^// (applies|never): (.*)", text, re.MULTILINE)
    assert noted
    for key, each in noted:
        assert bool(result.matches[each]) == (key == "applies")
    assert differences(text, result.text, checked_share=0) == []
    for flags in re.findall(r"^// next tool:(.*)", text, re.MULTILINE):
        mlir_opt(text, *flags.split())
        mlir_opt(result.text, *flags.split())


def test_a_pinned_property_keeps_a_call():
    text = PROGRAMS["no_inline_call"].replace("{no_inline}", "{arg_attrs = [{}]}")
    assert optimize(text).matches["inline-call"]
    assert not optimize(text, pin_attributes="arg_attrs").matches["inline-call"]


def nest(name, depth, innermost):
    test = "%c{0} = memref.load %m[] : memref<i1> scf.if %c{0} {{ func.call @e() : () -> () "
    opening = "".join(map(test.format, range(depth)))
    return f"func.func {name}(%m: memref<i1>) {{ {opening} {innermost} {'}' * depth} return }}"


def test_inlining_nests_no_deeper_than_can_be_read():
    depth = MAX_NESTING // 2
    text = "func.func private @e()" + nest("private @g", depth, "")
    text += nest("@f", depth, "func.call @g(%m) : (memref<i1>) -> ()")
    result = optimize(text, only="inline")
    assert not result.matches["inline-call"]
    egsink.parse(result.text)


@pytest.mark.parametrize("room", [3, 2])
def test_rules_nest_no_deeper_than_can_be_read(room):
    function = """func.func @f(%n: index, %a: f32, %m: memref<?xf32>) {
      %c1 = arith.constant 1 : index
      %c5 = arith.constant 5 : index
      scf.for %i = %c1 to %n step %c1 {
        %x = memref.load %m[%i] : memref<?xf32>
        %y = math.exp %x : f32
        %c = arith.cmpi ult, %i, %c5 : index
        %z = arith.select %c, %y, %a : f32
        memref.store %z, %m[%i] : memref<?xf32>
      }
      return
    }"""
    around = MAX_NESTING - room
    after = optimize("module {" * around + function + "}" * around, only="fold").text
    assert ("scf.if" in after) == (room == 3)
    egsink.parse(after)


def call_chain(length, location=""):
    text = "func.func private @f0(%x: i32) -> i32 { return %x : i32 }"
    for k in range(1, length + 1):
        text += f"""
        func.func {"private" * (k < length)} @f{k}(%x: i32) -> i32 {{
          %a = func.call @f{k - 1}(%x) : (i32) -> i32 {location}
          %b = arith.muli %a, %x : i32 {location}
          return %b : i32
        }}"""
    return text


def test_a_chain_of_calls_is_inlined_once_and_not_into_each_link():
    result = optimize(call_chain(300))
    assert outlines(result.text) == {"f300": " ".join(["muli"] * 300)}
    assert result.matches["inline-call"] == 300
    assert [report.name for report in result.functions] == ["@f0", "@f300"]


def test_locations_nest_no_deeper_than_can_be_read():
    after = optimize(call_chain(MAX_NESTING + 10, 'loc("a.c":1:1)'), only="inline").text
    assert len(egsink.parse(after).ops) < 10


class DearCopies:
    """Any function that holds the callee's op is dearer than the call was."""

    def cost(self, op, default):
        return 1000.0 if op.location and "callsite" in op.location else default


def test_a_callee_is_optimized_after_all_if_its_caller_stays_as_it_came():
    text = call_chain(2, 'loc("a.c":1:1)').replace(
        "func.call @f0(%x)", "func.call @f0(%x) {no_inline}"
    )
    text = text.replace("%b = arith.muli", "%unused = arith.divsi %x, %x : i32 %b = arith.muli", 1)
    found = outlines(optimize(text, cost_model=DearCopies(), only="inline").text)
    assert (found["f2"], found["f1"]) == ("call muli", "call muli")
