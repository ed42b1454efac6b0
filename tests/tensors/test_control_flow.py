"""What becomes of StableHLO's selects, branches and loops, seen in its text."""

import re

import pytest

from egsink._passes.unrolling import unrollable_loops
from egsink_mlir import parse
from optimizing import optimize, sorted_outline
from tensors.shorthand import (
    CHEAP,
    CHOSEN_DOT,
    PICK,
    becomes,
    beside_gain,
    graph_of,
    loop,
    outline,
    program,
    stays,
    with_gain,
)

ENDLESS = "%more = LT %n %i I"
LOG = 'custom_call({}) <{{call_target_name = "{}", has_side_effect = true}}> : (M) -> M'


def test_selects_on_one_condition_become_one_branch():
    body = """
    %a = dot %x
    %b = dot %a
    %d = dot %y
    %same = convert(%c) : (B) -> B
    %mask = spread %same B MASK
    %r = select(%mask, %a, %x) : (MASK, M, M) -> M
    %not = not(%c) : (B) -> B
    %s = select(%not, %d, %b) : (B, M, M) -> M
    return %r, %s : M, M"""
    becomes(program(body, "M, M"), "convert case{dot}{dot dot}")


def test_selects_that_need_each_other_make_no_cycle():
    body = """
    %d = LT %n %n I
    %zero = const 0 I
    %e = LT %n %zero I
    %a1 = dot %x
    %a = select(%c, %a1, %y) : (B, M, M) -> M
    %b1 = dot %y
    %b = select(%e, %b1, %x) : (B, M, M) -> M
    %r1 = dot %a
    %r = select(%e, %r1, %a) : (B, M, M) -> M
    %s1 = dot %b
    %s = select(%c, %s1, %b) : (B, M, M) -> M
    return %r, %s : M, M"""
    text = program(body, "M, M").replace("256", "64")
    result = optimize(text, verify=True)
    assert [f.stopped for f in result.functions] == ["saturated"]
    assert "dot" not in re.sub(r"\{.*?\}", "", outline(result.text))


def test_cheap_work_and_elementwise_conditions_stay_selects():
    stays(CHEAP)
    stays(
        program("""%a = dot %x
        %mask = is_finite(%y) : (M) -> MASK
        %r = select(%mask, %a, %y) : (MASK, M, M) -> M
        return %r : M""")
    )


def test_no_branch_is_added_on_request():
    becomes(CHOSEN_DOT, "convert case{}{dot}")
    stays(CHOSEN_DOT, new_branches=False)


def test_work_sinks_into_a_case():
    body = """
    %a = dot %x
    %r:2 = case(%n) ({
      yield %a, %y : M, M
    }, {
      yield %x, %y : M, M
    }, {
      yield %y, %y : M, M
    }) : (I) -> (M, M)
    return %r#0, %r#1 : M, M"""
    becomes(program(body, "M, M"), "case{dot}{}{}")


@pytest.mark.parametrize(("index", "taken"), [(0, "abs"), (1, "sine"), (7, "sine"), (-1, "sine")])
def test_an_index_out_of_range_takes_the_last_case(index, taken):
    body = f"""
    %k = const {index} I
    %r = case(%k) ({{
      %a = abs(%x) : (M) -> M
      yield %a : M
    }}, {{
      %a = sine(%x) : (M) -> M
      yield %a : M
    }}) : (I) -> M"""
    assert beside_gain(with_gain(body, "%r")) == taken


@pytest.mark.parametrize(
    "test",
    [
        "%more = LT %i %bound I",
        "%more = LT %i %n I",
        "%below = LT %i %bound I\n%more = and(%c, %below) : (B, B) -> B",
        ENDLESS,
    ],
)
def test_a_loop_sinks_whether_or_not_it_ends(test):
    """XLA itself drops a loop whose results are unused."""
    text = optimize(program(loop(test) + PICK.format("%w#1"))).text
    assert outline(text).startswith("case{}{while")


def test_a_loop_with_effects_stays_even_if_loops_are_finite():
    body = "%p = dot %a\n%b = " + LOG.format("%p", "log")
    stays(program(loop(body=body) + PICK.format("%w#1")), finite_loops=True)


def test_effects_keep_their_order_and_their_place_though_nothing_reads_them():
    callee = f"func.func private @g(%z: M) -> M {{\n%d = {LOG.format('%z', 'second')}\n"
    body = f"""
    %late = dot %x
    %p = {LOG.format("%late", "first")}
    %q = call @g(%x) : (M) -> M
    %k = case(%n) ({{
      %e = {LOG.format("%x", "third")}
      yield %x : M
    }}, {{
      yield %x : M
    }}) : (I) -> M
    {loop(body="%unread = " + LOG.format("%x", "fourth") + chr(10) + "%b = abs(%a) : (M) -> M")}
    %s = {LOG.format("%x", "last")}
    %t = {LOG.format("%x", "last")}"""
    text = with_gain(body, "%x", rest=callee + "return %z : M\n}")
    assert beside_gain(text) == sorted_outline(
        "dot case{custom_call}{} while{compare}{add custom_call}" + " custom_call" * 4
    )
    names = re.findall(r'call_target_name = "(\w+)"', optimize(text).text)
    assert names == ["first", "second", "third", "fourth", "last", "last"]


def test_a_value_that_comes_back_unchanged_is_invariant_and_a_dead_one_goes():
    body = """
    %zero = const 0 I
    %one = const 1 I
    %w:4 = while(%zero, %x, %y, %y) ({
    ^bb0(%i: I, %a: M, %same: M, %dead: M):
      %more = LT %i %n I
      yield %more : B
    }, {
    ^bb0(%i: I, %a: M, %same: M, %dead: M):
      %j = add(%i, %one) : (I, I) -> I
      %k = dot %same
      %b = add(%a, %k) : (M, M) -> M
      %d = sine(%dead) : (M) -> M
      yield %j, %b, %same, %d : I, M, M, M
    }) : (I, M, M, M) -> (I, M, M, M)"""
    text = optimize(with_gain(body, "%w#1")).text
    (kept,) = (op for op in parse(text).walk() if op.name == "stablehlo.while")
    assert len(kept.results) == 2 and "sine" not in text


def test_a_broadcast_stays_in_its_loop():
    body = "%m = spread %s S M\n%b = add(%a, %m) : (M, M) -> M"
    stays(program("%s = convert(%n) : (I) -> S" + loop(body=body) + "return %w#1 : M"))


@pytest.mark.parametrize(("bound", "is_unrolled"), [(2**30, True), (2**31 - 1, False)])
def test_a_counter_that_wraps_is_not_counted(bound, is_unrolled):
    """In steps of 2 ** 29, it passes the larger bound without ever reaching it."""
    steps = "%s = xor(%a, %z) : (M, M) -> M\n%b = multiply(%s, %s) : (M, M) -> M"
    counted = loop(body=steps, bound=f"%bound = const {bound} I").replace(
        "const 1 I", "const 536870912 I"
    )
    text = program("%z = not(%y) : (M) -> M" + counted + "return %w#1 : M").replace("f32", "i32")
    assert bool(unrollable_loops(graph_of(text))) == is_unrolled


@pytest.mark.parametrize(
    "op",
    [
        'custom_call(%x) <{call_target_name = "lapack_sgetrf", has_side_effect = true}>',
        'custom_call(%x) <{call_target_name = "xla_ffi_python_cpu_callback"}>',
        "optimization_barrier(%x)",
        "collective_permute(%x) <{source_target_pairs = dense<0> : tensor<1x2xi64>}>",
        "rng(%x) <{rng_distribution = #stablehlo<rng_distribution NORMAL>}>",
    ],
)
def test_a_pinned_op_stays_and_the_work_behind_it_sinks(op):
    result = optimize(program(f"%p = {op} : (M) -> M\n%a = dot %p" + PICK.format("%a")))
    name = op.partition("(")[0]
    assert outline(result.text) == sorted_outline(f"{name} convert case{{}}{{dot}}")
    assert result.warnings == []


def test_a_solver_sinks_with_its_attributes():
    call = '%a = custom_call(%x) <{call_target_name = "lapack_spotrf_ffi"}> {user.tag} : (M) -> M'
    text = optimize(program(call + PICK.format("%a"))).text
    assert outline(text) == "case{}{custom_call} convert"
    assert "{user.tag}" in text


def test_a_loop_with_attributes_keeps_them_and_its_dead_variables():
    text = loop().replace("}) : (I, M)", "}) {user.tag} : (I, M)")
    assert beside_gain(with_gain(text, "%w#0", "I")) == "while{compare}{add dot}"
    assert "{user.tag}" in optimize(with_gain(text, "%w#0", "I")).text


def test_a_product_with_a_flag_is_a_select_only_under_fast_math():
    text = program("""
    %a = dot %x
    %flag = convert(%c) : (B) -> S
    %flags = spread %flag S M
    %r = multiply(%flags, %a) : (M, M) -> M
    return %r : M""")
    stays(text)
    stays(text, fast_math="nnan,ninf")
    becomes(text, "convert case{broadcast_in_dim}{dot}", fast_math="nnan,ninf,nsz")
    becomes(text, "convert case{broadcast_in_dim}{dot}", fast_math="fast")


def test_booleans_are_not_added_or_ordered_as_integers():
    body = """
    %true = const true B
    %false = const false B
    %sum = add(%true, %true) : (B, B) -> B
    %less = LT %false %true B
    %both = and(%sum, %less) : (B, B) -> B"""
    assert beside_gain(with_gain(body, "%both", "B")) == "add and compare"


def test_what_xla_does_by_itself_is_no_gain():
    unread = program(loop() + "return %w#0 : I", "I")
    stays(unread)
    assert optimize(unread).changes == []
