"""Every family works on a dialect that is described in TOML alone, and answers in that dialect."""

import re

import pytest

import egsink
from egsink_mlir import parse
from optimizing import ROOT, differences, optimize, optimize_at_random, outlines, sorted_outline

TOY = ROOT / "examples/dialects/toy.toml"
_SHORT = re.compile(r"(%\w+) = (\w+)(?:<(.*?)>)?\((.*?)\)(?: : (\w+))?$", re.MULTILINE)


def toy(body):
    """`%x = plus(%a, %b)` is short for the generic form, with `i32` wherever no type is given."""
    types = {"%c": "i1", "%m": "memref<i32>"}

    def expand(match):
        name, op, detail, operands, type = match.groups()
        types[name] = type or ("i1" if op == "compare" else "i32")
        if op == "number":
            text = operands if types[name] == "i1" else f"{operands} : i32"
            return f'{name} = "toy.number"() <{{value = {text}}}> : () -> {types[name]}'
        how = f'<{{how = "{detail}"}}>' if detail else ""
        taken = ", ".join(types.get(each, "i32") for each in operands.split(", "))
        return f'{name} = "toy.{op}"({operands}) {how} : ({taken}) -> {types[name]}'

    def terminator(match):
        taken = ", ".join(types.get(each, "i32") for each in re.findall(r"%\w+", match[2]))
        return f'"toy.{match[1]}"({match[2]}) : ({taken}) -> ()'

    text = re.sub(r"\b(give|next|go_on|put)\((.*?)\)", terminator, _SHORT.sub(expand, body))
    return f"func.func @f(%a: i32, %b: i32, %c: i1, %m: memref<i32>) -> i32 {{{text}\n}}"


def check(body, expected, **options):
    text = toy(body)
    output = optimize(text, dialects=TOY, **options).text
    assert {op.name.partition(".")[0] for op in parse(output).walk()} <= {"func", "toy"}
    found = re.sub(r"\b(number|give|next|go_on)\b ?", "", outlines(output)["f"])
    assert sorted_outline(found) == sorted_outline(expected)
    assert differences(text, output, [TOY]) == []
    for seed in range(2):
        assert differences(text, optimize_at_random(text, seed, dialects=TOY).text, [TOY]) == []
    return output


def test_an_op_sinks_into_a_branch():
    body = """
    %q = over(%a, %b)
    %r = "toy.when"(%c) ({ give(%q) }, { give(%a) }) : (i1) -> i32
    return %r : i32"""
    check(body, "when{over}{}", only="sink")


def test_an_op_is_expanded_into_the_arms_where_it_folds():
    body = """
    %one = number(1)
    %d = "toy.when"(%c) ({ put(%a, %m) give(%one) }, { give(%b) }) : (i1) -> i32
    %r = over(%a, %d)
    return %r : i32"""
    check(body, "when{put}{over}", only=["expand-if", "fold"])


def test_an_if_before_the_test_of_a_loop_joins_the_body():
    body = """
    %r = "toy.repeat"(%a) ({
    ^bb0(%i: i32):
      %more = compare<<>(%i, %b)
      "toy.when"(%more) ({ put(%i, %m) give() }, { give() }) : (i1) -> ()
      go_on(%more)
    }, {
    ^bb0(%k: i32):
      give(%b)
    }) : (i32) -> i32
    return %r : i32"""
    check(body, "repeat{compare}{put}", only="while-if")


def test_a_test_that_hands_on_only_variables_keeps_its_own_values():
    body = """
    %r = "toy.repeat"(%a) ({
    ^bb0(%i: i32):
      %square = times(%i, %i)
      %more = compare<<>(%square, %b)
      "toy.when"(%more) ({ put(%square, %m) give() }, { give() }) : (i1) -> ()
      go_on(%more)
    }, {
    ^bb0(%k: i32):
      %again = times(%k, %k)
      %zero = number(0)
      %less = both(%again, %zero)
      %big = number(46000)
      %j = plus(%less, %big)
      give(%j)
    }) : (i32) -> i32
    return %r : i32"""
    check(body, "repeat{times compare when{put}{}}{}")


COUNTING = """
    %one = number(1)
    %lower = number({lower})
    %upper = number({upper})
    %r = "toy.count"(%one, {bounds}, %a) ({{
    ^bb0(%i: i32, %sum: i32):
      %q = over(%a, %b)
      %x = differ(%q, %i)
      %s = plus(%sum, %x)
      next(%s)
    }}) : (i32, i32, i32, i32) -> i32
    return %r : i32"""


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (3, 2, ""),
        (3, 3, "over differ plus"),
        (3, 4, "over count{differ plus}"),
    ],
)
def test_an_inclusive_loop_runs_for_its_upper_bound_too(lower, upper, expected):
    check(COUNTING.format(lower=lower, upper=upper, bounds="%lower, %upper"), expected)


def test_what_may_trap_is_hoisted_behind_the_loops_own_test():
    body = COUNTING.format(lower=3, upper=0, bounds="%lower, %b")
    assert 'how = "<="' in check(body, "compare when{over}{} count{differ plus}")


def test_a_loop_is_unswitched():
    body = """
    %one = number(1)
    %many = number(50)
    "toy.count"(%one, %one, %many) ({
    ^bb0(%i: i32):
      "toy.when"(%c) ({ put(%i, %m) give() }, { put(%a, %m) give() }) : (i1) -> ()
      next()
    }) : (i32, i32, i32) -> ()
    return %a : i32"""
    check(body, "when{count{put}}{count{put}}", only="hoist")


def test_a_branch_on_a_constant_is_folded():
    body = """
    %two = number(2)
    %three = number(3)
    %less = compare<<>(%two, %three)
    %r = "toy.when"(%less) ({ put(%a, %m) give(%a) }, { give(%b) }) : (i1) -> i32
    return %r : i32"""
    check(body, "put", only="fold")


PICK = """
    %one = number(1)
    %q = over(%a, %b)
    %r = "toy.pick"({selector}) ({{ put(%a, %m) give(%a) }}, {{ give(%q) }}, {{
      %x = times(%q, %a)
      give(%x)
    }}) : (i32) -> i32
    return %r : i32"""


def test_a_switch_by_position_is_folded_and_stays_whole():
    check(PICK.format(selector="%one"), "over")
    check(PICK.format(selector="%a"), "pick{put}{over}{over times}")


def test_a_while_loop_becomes_the_dialects_inclusive_loop():
    text = (ROOT / "examples/dialects/toy.mlir").read_text()
    output = optimize(text, dialects=TOY).text
    assert "toy.count" in output and "toy.repeat" not in output
    assert "scf." not in output and "arith." not in output
    assert differences(text, output, [TOY]) == []


def test_a_rule_adds_no_op_that_the_dialect_lacks():
    check("\n%eight = number(8)\n%r = times(%a, %eight)\nreturn %r : i32", "times")


def test_a_load_in_the_dialect_reads_what_was_stored():
    check("\nput(%a, %m)\n%r = get(%m)\nreturn %r : i32", "put")


def test_a_region_with_another_terminator_is_not_taken_for_the_form():
    body = """
    %yes = number(true) : i1
    "toy.when"(%yes) ({ "toy.leave"() : () -> () }, { give() }) : (i1) -> ()
    return %a : i32"""
    assert "toy.when" in optimize(toy(body), dialects=TOY).text


def test_a_rule_may_call_an_op_by_its_own_name(tmp_path):
    rules = tmp_path / "mine.egg"
    rules.write_text("(refine (toy.either x (toy.both x y)) x)")
    check("\n%x = both(%a, %b)\n%r = either(%a, %x)\nreturn %r : i32", "", rules=rules)


def llvm(body):
    type = "function_type = !llvm.func<i32 (i32, ptr)>"
    region = f"({{ ^entry(%x: i32, %p: !llvm.ptr): {body} }})"
    return f'"llvm.func"() <{{{type}, sym_name = "f"}}> {region} : () -> ()'


def test_llvm_is_folded_in_its_own_words():
    text = llvm("""
      %zero = "llvm.mlir.constant"() <{value = 0 : i32}> : () -> i32
      %eight = "llvm.mlir.constant"() <{value = 8 : i32}> : () -> i32
      %true = "llvm.mlir.constant"() <{value = true}> : () -> i1
      %same = "llvm.add"(%x, %zero) <{overflowFlags = 1 : i32}> : (i32, i32) -> i32
      "llvm.cond_br"(%true)[^yes, ^no] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
    ^yes:
      %r = "llvm.mul"(%same, %eight) <{overflowFlags = 0 : i32}> : (i32, i32) -> i32
      "llvm.return"(%r) : (i32) -> ()
    ^no:
      "llvm.return"(%x) : (i32) -> ()""")
    output = optimize(text).text
    names = [op.name.removeprefix("llvm.") for op in parse(output).walk()]
    assert names == ["func", "mlir.constant", "br", "shl", "return"]
    assert differences(text, output) == []


def test_a_comparison_of_pointers_is_no_comparison_of_integers():
    text = llvm("""
      %q = "llvm.mlir.zero"() : () -> !llvm.ptr
      %less = "llvm.icmp"(%p, %q) <{predicate = 6 : i64}> : (!llvm.ptr, !llvm.ptr) -> i1
      %least = "llvm.select"(%less, %p, %q) : (i1, !llvm.ptr, !llvm.ptr) -> !llvm.ptr
      %r = "llvm.load"(%least) : (!llvm.ptr) -> i32
      "llvm.return"(%r) : (i32) -> ()""")
    assert "llvm.select" in optimize(text).text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('form = "loop"', "unknown value 'loop' for 'form'"),
        ('form = { kind = "branch" }', "a branch needs the key 'yield'"),
        ('form = { kind = "jump", yield = "x" }', "unknown key 'yield'"),
        ('form = { kind = "counted-loop", yield = "y", lower = 1, upper = 1 }', "first operands"),
        ('form = { kind = "branch", yield = "y", condition_type = "i8" }', "takes i1, or a type"),
        ('form = "jump"\neffects = "read"', "needs an op without effects of its own"),
        ('means = "arith.add"', "takes a built-in op without regions"),
        ('means = { other = "arith.addi" }', "unknown key 'other'"),
        ('means = "arith.cmpi"\npredicate = { less = "0" }', "has no predicate 'less'"),
    ],
)
def test_a_wrong_form_or_meaning_is_refused(tmp_path, keys, cause):
    file = tmp_path / "my.toml"
    file.write_text(f'format = 2\ndialect = "my"\n[[op]]\nnames = "op"\n{keys}')
    with pytest.raises(egsink.SourceError, match=re.escape(cause)):
        optimize("", dialects=file)
