"""What becomes of StableHLO, seen in its text. tests/xla runs such programs."""

import re

import pytest

from optimizing import differences, optimize, outlines, sorted_outline

TYPES = {"B": "tensor<i1>", "I": "tensor<i32>", "S": "tensor<f32>", "M": "tensor<64x64xf32>"}
TYPES |= {"MASK": "tensor<64x64xi1>", "V": "tensor<2xf32>"}
SHORTHANDS = {
    r"(%\S+) = dot (%\S+)": r'\1 = "stablehlo.dot"(\2, \2) : (M, M) -> M',
    r"(%\S+) = spread (%\S+) (\w+) (\w+)": (
        r'\1 = "stablehlo.broadcast_in_dim"(\2) <{broadcast_dimensions = array<i64>}> : (\3) -> \4'
    ),
    r"const (\S+) (\w+)": r'"stablehlo.constant"() <{value = dense<\1> : \2}> : () -> \2',
    r"(%\S+) = (LT|NE) (%\S+) (%\S+) (\w+)": (
        r'\1 = "stablehlo.compare"(\3, \4) '
        r"<{comparison_direction = #stablehlo<comparison_direction \2>}> : (\5, \5) -> B"
    ),
    r"= (?!call)(\w+)\(([^)]*)\)": r'= "stablehlo.\1"(\2)',
    r"yield (.*) : (.*)": r'"stablehlo.return"(\1) : (\2) -> ()',
}


def program(body, results="M", rest=""):
    text = f"func.func @f(%c: B, %n: I, %x: M, %y: M) -> ({results}) {{\n{body}\n}}\n{rest}"
    for pattern, replacement in SHORTHANDS.items():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"\b[A-Z]+\b", lambda word: TYPES.get(word[0], word[0]), text)


def becomes(text, expected, **options):
    assert outlines(optimize(text, **options).text)["f"] == sorted_outline(expected)


def stays(text, **options):
    assert optimize(text, **options).text == optimize(text, no_rules=True).text


def loop(test="%more = LT %i %bound I", body="%b = dot %a", bound="%bound = const 20 I"):
    return f"""
    %zero = const 0 I
    %one = const 1 I
    {bound}
    %w:2 = while(%zero, %x) ({{
    ^bb0(%i: I, %a: M):
      {test}
      yield %more : B
    }}, {{
    ^bb0(%i: I, %a: M):
      %j = add(%i, %one) : (I, I) -> I
      {body}
      yield %j, %b : I, M
    }}) : (I, M) -> (I, M)
    """


PICK = "\n%r = select(%c, {}, %y) : (B, M, M) -> M\nreturn %r : M"
CHOSEN_DOT = program("%a = dot %x" + PICK.format("%a"))
ENDLESS = "%more = LT %n %i I"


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
    result = optimize(program(body, "M, M"))
    assert outlines(result.text) == {"f": "if{dot dot}{dot}"}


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
    text = program(body, "M, M")
    result = optimize(text)
    assert [f.stopped for f in result.functions] == ["saturated"]
    assert "dot" not in re.sub(r"\{.*?\}", "", outlines(result.text)["f"])
    assert differences(text, result.text) == []


def test_cheap_work_and_elementwise_conditions_stay_selects():
    stays(program("%a = add(%x, %x) : (M, M) -> M" + PICK.format("%a")))
    stays(
        program("""%a = dot %x
        %mask = is_finite(%y) : (M) -> MASK
        %r = select(%mask, %a, %y) : (MASK, M, M) -> M
        return %r : M""")
    )


def test_no_branch_is_added_on_request():
    becomes(CHOSEN_DOT, "if{dot}{}")
    stays(CHOSEN_DOT, new_branches=False)


def test_work_sinks_into_a_case_and_an_unchanged_value_leaves_it():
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
    text = optimize(program(body, "M, M")).text
    assert outlines(text)["f"] == "case{dot}{}{}"
    assert re.search(r"return %\S+, %y :", text)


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
    }}) : (I) -> M
    return %r : M"""
    becomes(program(body), taken)


@pytest.mark.parametrize(
    "test",
    [
        "%more = LT %i %bound I",
        "%more = LT %i %n I",
        "%below = LT %i %bound I\n%more = and(%c, %below) : (B, B) -> B",
    ],
)
def test_a_counted_loop_sinks(test):
    outline = outlines(optimize(program(loop(test) + PICK.format("%w#1"))).text)["f"]
    assert outline.startswith("if{while")


def test_a_loop_that_may_not_end_sinks_only_on_request():
    text = program(loop(ENDLESS) + PICK.format("%w#1"))
    stays(text)
    becomes(text, "if{while{compare}{add dot}}{}", finite_loops=True)


def test_a_loop_with_effects_stays_even_if_loops_are_finite():
    body = '%b = custom_call(%a) <{call_target_name = "log", has_side_effect = true}> : (M) -> M'
    stays(program(loop(body=body) + PICK.format("%w#1")), finite_loops=True)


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
    }) : (I, M, M, M) -> (I, M, M, M)
    return %w#1 : M"""
    text = optimize(program(body)).text
    assert outlines(text)["f"] == sorted_outline("dot while{compare}{add add}")
    assert re.search(r'while"\(%\w+, %x\)', text)


def test_a_broadcast_stays_in_its_loop():
    body = "%m = spread %s S M\n%b = add(%a, %m) : (M, M) -> M"
    stays(program("%s = convert(%n) : (I) -> S" + loop(body=body) + "return %w#1 : M"))


def test_a_counter_that_wraps_is_not_counted():
    test, bound = "%more = LT %i %bound I", "%bound = const 2147483647 I"
    text = loop(test, "%b = multiply(%a, %y) : (M, M) -> M", bound)
    text = text.replace("const 1 I", "const 1073741824 I")
    stays(program(text + PICK.format("%w#1")))


@pytest.mark.parametrize(
    "op",
    [
        'custom_call(%x) <{call_target_name = "lapack_sgetrf", has_side_effect = true}>',
        'custom_call(%x) <{call_target_name = "Sharding"}>',
        'custom_call(%x) <{call_target_name = "xla_ffi_python_cpu_callback"}>',
        "optimization_barrier(%x)",
        "collective_permute(%x) <{source_target_pairs = dense<0> : tensor<1x2xi64>}>",
        "rng(%x) <{rng_distribution = #stablehlo<rng_distribution NORMAL>}>",
        '"sdy.sharding_constraint"(%x) <{sharding = #sdy.sharding<@mesh, [{}, {}]>}>',
    ],
)
def test_a_pinned_op_stays_and_the_work_behind_it_sinks(op):
    result = optimize(program(f"%p = {op} : (M) -> M\n%a = dot %p" + PICK.format("%a")))
    name = re.match(r'"?(?:sdy\.)?(\w+)', op)[1]
    assert outlines(result.text)["f"] == sorted_outline(f"{name} if{{dot}}{{}}")
    assert result.warnings == []


def test_a_solver_sinks_with_its_attributes():
    call = '%a = custom_call(%x) <{call_target_name = "lapack_spotrf_ffi"}> {user.tag} : (M) -> M'
    text = optimize(program(call + PICK.format("%a"))).text
    assert outlines(text)["f"] == "if{custom_call}{}"
    assert "{user.tag}" in text


def test_a_sharded_loop_keeps_its_dead_variables():
    text = loop().replace("}) : (I, M)", '}) {mhlo.sharding = "{{replicated}, {manual}}"} : (I, M)')
    stays(program(text + "return %w#0 : I", "I"), only="fold")


def test_a_product_with_a_flag_is_a_select_only_under_fast_math():
    text = program("""
    %a = dot %x
    %flag = convert(%c) : (B) -> S
    %flags = spread %flag S M
    %r = multiply(%flags, %a) : (M, M) -> M
    return %r : M""")
    stays(text)
    stays(text, fast_math="nnan,ninf")
    becomes(text, "if{dot}{}", fast_math="nnan,ninf,nsz")
    becomes(text, "if{dot}{}", fast_math="fast")


def test_booleans_are_not_added_or_ordered_as_integers():
    body = """
    %true = const true B
    %false = const false B
    %sum = add(%true, %true) : (B, B) -> B
    %less = LT %false %true B
    return %sum, %less : B, B"""
    becomes(program(body, "B, B"), "add compare", only="fold")


def test_unused_loop_variables_go_in_a_long_function():
    chain = "".join(f"%y{k + 1} = tanh(%y{k}) : (M) -> M\n" for k in range(40))
    text = program(f"{loop()}%y0 = tanh(%y) : (M) -> M\n{chain}return %w#0, %y40 : I, M", "I, M")
    assert "stablehlo.dot" not in optimize(text).text
