"""The `calls` family, and the arguments and results that private functions lose."""

import pytest

from egsink_mlir import parse
from optimizing import differences, optimize, outlines

SCALE = """
func.func {visibility} @scale(%x: i32, %k: i32) -> (i32, i32) attributes {{{attributes}}} {{
  %y = arith.muli %x, %k : i32
  %z = arith.divsi %x, %k : i32
  return %y, %z : i32, i32
}}
func.func @f(%x: i32) -> i32 {{
  %one = arith.constant 1 : i32
  %other = arith.constant {other} : i32
  %a:2 = call @scale(%x, %one) : (i32, i32) -> (i32, i32)
  %b:2 = call @scale(%a#0, %other) : (i32, i32) -> (i32, i32)
  return %b#0 : i32
}}
{rest}"""
GCD = """
func.func @gcd(%a: i32, %b: i32) -> i32 {{
  %zero = arith.constant 0 : i32
  %done = arith.cmpi eq, %b, %zero : i32
  {}
}}"""
AGAIN = """%rest = arith.remui %a, %b : i32
  %again = func.call @gcd(%b, %rest) : (i32, i32) -> i32"""
STRUCTURED = f"""%r = scf.if %done -> i32 {{ scf.yield %a : i32 }} else {{
  {AGAIN}
  scf.yield %again : i32 }}
  return %r : i32"""
IN_BLOCKS = f"""cf.cond_br %done, ^done, ^again
^done:
  return %a : i32
^again:
  {AGAIN}
  return %again : i32"""
SPINS = """
func.func @spins(%c: i1, %m: memref<i32>) {
  cf.br ^again
^again:
  cf.cond_br %c, ^again, ^done
^done:
  return
}"""
"""A module that has this loop gives buffer deallocation no new reason to refuse it."""
NESTED = """
func.func @holder(%x: i32) {
  builtin.module {
    func.func private @scale(i32, i32) -> (i32, i32)
    func.func @g(%y: i32) {
      %a:2 = func.call @scale(%y, %y) : (i32, i32) -> (i32, i32)
      return
    }
  }
  return
}"""


def scale(visibility="private", other=1, attributes="no_inline", rest=""):
    return SCALE.format(visibility=visibility, other=other, attributes=attributes, rest=rest)


def signature(text):
    return next(op.get("function_type") for op in parse(text).walk() if op.name == "func.func")


def test_a_private_function_takes_its_constant_and_loses_what_is_unused():
    result = optimize(scale()).text
    assert (outlines(result)["scale"], signature(result)) == ("", "(i32) -> i32")
    assert differences(scale(), result) == []


def test_two_constants_stay_an_argument():
    result = optimize(scale(other=3)).text
    assert (outlines(result)["scale"], signature(result)) == ("muli", "(i32, i32) -> i32")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (scale(visibility=""), {}),
        (scale(rest='"my.table"() {entries = [@scale]} : () -> ()'), {}),
        (scale(rest='"my.table"() {entries = ["a@", @scale, "b"]} : () -> ()'), {}),
        (scale(rest='%p = "my.address"() : () -> !my.pointer<@scale>'), {}),
        (scale(rest='"my.note"() : () -> () loc(fused<@scale>["a"])'), {}),
        (scale(rest=NESTED), {}),
        (scale(attributes='passthrough = ["optnone"]'), {}),
        (scale(), {"disable": ["calls"]}),
    ],
)
def test_a_function_that_others_may_call_stays_whole(text, options):
    result = optimize(text, **options).text
    assert (outlines(result)["scale"], signature(result)) == ("divsi muli", signature(text))


def test_a_signature_with_attributes_stays():
    text = scale().replace("@scale(%x: i32, %k: i32)", "@scale(%x: i32, %k: i32 {my.mark})")
    assert signature(optimize(text).text) == signature(text)


@pytest.mark.parametrize("attribute", ['my.names = ["x", "k"]', "my.output_aliases = 1"])
def test_a_signature_stays_if_an_unknown_attribute_may_go_by_position(attribute):
    text = scale(attributes=f"no_inline, {attribute}")
    assert signature(optimize(text).text) == signature(text)


def test_empty_lists_of_attributes_go_with_the_arguments():
    lists = "arg_attrs = [{}, {}], res_attrs = [{}, {}]"
    text = scale().replace("%one) :", f"%one) {{{lists}}} :")
    text = optimize(text, no_rules=True, generic=True).text.replace(
        "no_inline", f"no_inline, {lists}"
    )
    assert text.count("arg_attrs") == 2
    result = optimize(text)
    assert (signature(result.text), result.matches["trim-signature"]) == ("(i32) -> i32", 1)
    assert "_attrs" not in result.text


def test_an_argument_that_is_only_passed_on_to_itself_goes():
    text = """
    func.func private @count(%n: i32, %idle: i32) attributes {no_inline} {
      %one = arith.constant 1 : i32
      %more = arith.cmpi ugt, %n, %one : i32
      scf.if %more {
        %half = arith.shrui %n, %one : i32
        func.call @count(%half, %idle) : (i32, i32) -> ()
        vector.print %n : i32
      }
      return
    }
    func.func @f(%n: i32) {
      call @count(%n, %n) : (i32, i32) -> ()
      return
    }"""
    assert signature(optimize(text).text) == "(i32) -> ()"


def test_a_constant_result_reaches_the_caller():
    text = """
    func.func @log(%x: i32) -> i32 attributes {no_inline} {
      vector.print %x : i32
      %zero = arith.constant 0 : i32
      return %zero : i32
    }
    func.func @f(%x: i32) -> i32 {
      %status = call @log(%x) : (i32) -> i32
      %r = arith.addi %x, %status : i32
      return %r : i32
    }"""
    assert outlines(optimize(text).text)["f"] == "call"


@pytest.mark.parametrize(
    "text",
    [GCD.format(STRUCTURED), GCD.format(IN_BLOCKS), GCD.format(IN_BLOCKS) + SPINS],
    ids=["structured", "blocks", "beside a buffer and a loop of jumps"],
)
def test_a_self_tail_call_becomes_a_loop(text):
    result = optimize(text).text
    assert "call" not in outlines(result)["gcd"]
    assert differences(text, result) == []


def test_a_call_that_is_not_the_last_act_stays():
    text = GCD.format(
        STRUCTURED.replace("scf.yield %again", "vector.print %b : i32 scf.yield %again")
    )
    assert "call" in outlines(optimize(text).text)["gcd"]
