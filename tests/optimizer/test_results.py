"""What the optimizer keeps, skips and reports."""

import re

import pytest

from egsink._saturation.live import LiveGraph
from egsink_mlir import parse
from optimizing import differences, optimize, outlines

SINKS = """
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %p = arith.muli %a, %b overflow<nsw> {note = "kept"} : i32 loc("source.c":7:3)
  %q = arith.divsi %p, %b : i32 loc("source.c":8:3)
  %r = scf.if %c -> i32 {
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  } loc("source.c":9:1)
  return %r : i32
}
"""


def find(text, name):
    return [op for op in parse(text).walk() if op.name == name]


@pytest.mark.parametrize("force", [[], ["control-flow-sink"], ["expand-if-regions"]])
def test_a_moved_op_keeps_its_location_name_flags_and_attributes(force):
    text = optimize(SINKS, force=force).text
    (product,) = find(text, "arith.muli")
    assert outlines(text)["f"] == "if{divsi muli}{}"
    assert product.location == 'loc("source.c":7:3)'
    assert product.results[0].name == "p"
    assert product.properties == {"overflowFlags": "#arith.overflow<nsw>"}
    assert product.attributes == {"note": '"kept"'}
    assert find(text, "scf.if")[0].location == 'loc("source.c":9:1)'


def test_an_op_that_leaves_a_before_region_keeps_its_location():
    text = optimize("""
    func.func @f(%n: i32) -> i32 {
      %r = scf.while (%i = %n) : (i32) -> i32 {
        %more = "other.test"(%i) : (i32) -> i1
        %next = scf.if %more -> i32 {
          %j = arith.subi %i, %n : i32 loc("a.c":1:1)
          scf.yield %j : i32
        } else {
          scf.yield %i : i32
        } loc("a.c":2:2)
        scf.condition(%more) %next : i32
      } do {
      ^bb0(%i: i32):
        scf.yield %i : i32
      }
      return %r : i32
    }""").text
    assert outlines(text)["f"] == "while{test}{subi}"
    assert find(text, "arith.subi")[0].location == 'loc("a.c":1:1)'


def test_a_pinned_op_stays():
    assert outlines(optimize(SINKS, pin_attributes=["note"]).text)["f"] == "if{divsi}{} muli"


def test_without_rules_equal_values_are_shared_and_unused_ones_dropped():
    result = optimize(
        """
        func.func private @unused() { return }
        func.func @f(%a: i32) -> i32 {
          %x = arith.muli %a, %a : i32
          %y = arith.muli %a, %a : i32
          %dead = arith.divsi %x, %a : i32
          %z = arith.addi %x, %y : i32
          return %z : i32
        }""",
        only=[],
    )
    assert outlines(result.text) == {"unused": "", "f": "addi muli"}
    assert result.cost_after < result.cost_before


def test_nothing_crosses_the_region_of_an_unknown_op():
    text = optimize("""
    func.func @f(%a: i32) {
      %c = arith.constant 1 : i32
      %x = arith.addi %a, %c : i32
      "other.graph"() ({
        "other.use"(%y, %x) : (i32, i32) -> ()
        %k = arith.constant 1 : i32
        %y = arith.addi %a, %k : i32
      }) : () -> ()
      return
    }""").text
    assert outlines(text)["f"] == "addi graph{addi use}"
    assert len(find(text, "arith.constant")) == 2


def test_a_tensor_is_read_before_its_buffer_is_freed():
    text = optimize("""
    func.func @f(%t: tensor<4xf32>, %c: i1, %i: index, %m: memref<f32>) {
      %v = tensor.extract %t[%i] : tensor<4xf32>
      "bufferization.dealloc_tensor"(%t) : (tensor<4xf32>) -> ()
      scf.if %c { memref.store %v, %m[] : memref<f32> }
      return
    }""").text
    assert outlines(text)["f"] == "dealloc_tensor extract if{store}{}"


def test_a_function_that_cannot_be_lowered_is_skipped_with_the_reason():
    text = """
    func.func @f() {
      return
    ^unreachable:
      "other.op"() : () -> ()
      return
    }"""
    result = optimize(text)
    assert "unreachable" in result.functions[0].skipped
    assert outlines(result.text) == outlines(text)


RARE = """
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %x = arith.muli %a, %b : i32
    scf.yield %x : i32
  } else {
    scf.yield %a : i32
  } {egsink.probability = CHANCE : f64}
  return %r : i32
}
"""


@pytest.mark.parametrize(("chance", "expected"), [(0.1, "if{muli}{}"), (0.9, "muli select")])
def test_an_attribute_sets_a_probability(chance, expected):
    assert outlines(optimize(RARE.replace("CHANCE", str(chance))).text)["f"] == expected


def test_constant_bounds_and_an_attribute_set_a_trip_count():
    def cost(upper, attributes=""):
        return optimize(f"""
        func.func @f(%n: index, %m: memref<?xindex>) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c32 = arith.constant 32 : index
          scf.for %i = %c0 to {upper} step %c1 {{
            memref.store %i, %m[%i] : memref<?xindex>
          }} {attributes}
          return
        }}""").cost_before

    assert cost("%c32") == cost("%n", "{egsink.trips = 32}") > cost("%n")


def test_branch_weights_set_frequencies():
    def cost(weights):
        return optimize(f"""
        func.func @f(%c: i1, %a: i32) -> i32 {{
          cf.cond_br %c weights([{weights}]), ^dear, ^cheap
        ^dear:
          %x = arith.divsi %a, %a : i32
          return %x : i32
        ^cheap:
          return %a : i32
        }}""").cost_before

    assert cost("9, 1") - cost("1, 9") == pytest.approx(0.8 * 20)


def test_the_row_limit_gives_a_correct_result_and_says_so():
    result = optimize(SINKS, max_rows=1)
    assert result.functions[0].stopped == "row limit"
    assert differences(SINKS, result.text) == []


def test_a_long_chain_sinks_whole():
    links = [f"%v{n + 1} = arith.muli %v{n}, %v0 : i32" for n in range(3000)]
    text = optimize(f"""
    func.func @f(%c: i1, %v0: i32) -> i32 {{
      {chr(10).join(links)}
      %r = scf.if %c -> i32 {{ scf.yield %v3000 : i32 }} else {{ scf.yield %v0 : i32 }}
      return %r : i32
    }}""").text
    assert re.fullmatch(r"if\{(muli ?){3000}\}\{\}", outlines(text)["f"])


def test_the_deepest_nesting_is_optimized():
    depth = 390
    opened = "".join(f"scf.if %c{n % 2} {{\n" for n in range(depth))
    text = optimize(
        f"""
    func.func @f(%c0: i1, %c1: i1, %a: i32, %m: memref<i32>) {{
      %x = arith.muli %a, %a : i32
      {opened} memref.store %x, %m[] : memref<i32> {"}" * depth}
      return
    }}""",
        force=["control-flow-sink"],
    ).text
    (innermost,) = [op for op in find(text, "scf.if") if len(op.regions[0].blocks[0].ops) == 3]
    assert innermost.regions[0].blocks[0].ops[0].name == "arith.muli"


def test_a_long_chain_of_blocks_is_optimized():
    blocks = "".join(
        f"^b{n}:\n%v{n + 1} = arith.addi %v{n}, %v0 : i32\nvector.print %v{n + 1} : i32\n"
        f"cf.cond_br %c, ^b{n + 1}, ^out\n"
        for n in range(1100)
    )
    result = optimize(
        f"""
    func.func @f(%c: i1, %v0: i32) -> i32 {{
      cf.br ^b0
      {blocks}
    ^b1100:
      return %v1100 : i32
    ^out:
      return %v0 : i32
    }}""",
    )
    assert result.cost_after < result.cost_before


def test_a_function_whose_terms_would_be_quadratic_is_skipped():
    count = 1000
    blocks = "".join(
        f'^b{n}:\n%v{n} = "other.op"() : () -> i32\ncf.br ^b{n + 1}\n' for n in range(count)
    )
    uses = "".join(f'"other.use"(%v{n}) : (i32) -> ()\n' for n in range(count))
    result = optimize(f"func.func @f() {{\ncf.br ^b0\n{blocks}^b{count}:\n{uses}return\n}}")
    assert "too many" in result.functions[0].skipped


def test_every_loop_of_a_deep_nest_is_uplifted():
    body = "memref.store %n, %m[%i0] : memref<?xindex>"
    for k in range(6):
        body = f"""
        %r{k} = scf.while (%j{k} = %zero) : (index) -> index {{
          %more{k} = arith.cmpi slt, %j{k}, %n : index
          scf.condition(%more{k}) %j{k} : index
        }} do {{
        ^bb0(%i{k}: index):
          {body}
          %next{k} = arith.addi %i{k}, %one : index
          scf.yield %next{k} : index
        }}"""
    text = optimize(f"""
    func.func @f(%m: memref<?xindex>, %n: index) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      {body}
      return
    }}""").text
    assert (text.count("scf.for"), text.count("scf.while")) == (6, 0)


@pytest.mark.parametrize(
    ("value", "predicate", "bound"), [(-5, "ult", 7), (5, "ugt", -20), (-5, "ult", -20)]
)
def test_ifs_that_decide_each_other_by_unsigned_order_fold_in_one_round(value, predicate, bound):
    ifs = "".join(
        f"""
        %k{n} = arith.constant {bound + n} : i32
        %c{n} = arith.cmpi {predicate}, %r{n}, %k{n} : i32
        %r{n + 1} = scf.if %c{n} -> i32 {{
          %q = arith.divui %x, %r{n} : i32
          scf.yield %q : i32
        }} else {{
          scf.yield %r{n} : i32
        }}"""
        for n in range(6)
    )
    result = optimize(f"""
    func.func @f(%x: i32) -> i32 {{
      %r0 = arith.constant {value} : i32
      {ifs}
      return %r6 : i32
    }}""")
    assert "scf.if" not in result.text
    assert f"arith.constant {value} : i32" in result.text
    assert result.functions[0].rounds == 2


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("%v = arith.remsi %c7, %x : i32 %c = arith.cmpi sge, %v, %c0 : i32", "true"),
        ("%v = arith.andi %x, %c7 : i32 %c = arith.cmpi slt, %c7, %v : i32", "false"),
    ],
)
def test_a_constant_has_a_range_wherever_one_is_read(lines, expected):
    constants = "%c0 = arith.constant 0 : i32 %c7 = arith.constant 7 : i32"
    result = optimize(f"func.func @f(%x: i32) -> i1 {{ {constants} {lines} return %c : i1 }}")
    assert f"return %{expected} " in result.text


def test_a_fault_leaves_no_rows_in_the_next_egraph(monkeypatch):
    """The functions of its batch are then optimized one by one."""
    text = SINKS + SINKS.replace("@f(%c: i1", "@g(%unused: f32, %c: i1").replace("divsi", "remui")
    expected, run = optimize(text).text, LiveGraph.run

    def fail_once(live, budget):
        monkeypatch.setattr(LiveGraph, "run", run)
        raise RuntimeError

    monkeypatch.setattr(LiveGraph, "run", fail_once)
    assert optimize(text).text == expected
