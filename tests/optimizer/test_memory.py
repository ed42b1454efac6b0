"""Promises on loads, dead stores, and loops over many cells."""

import pytest

from egsink._saturation.live import LiveGraph
from optimizing import differences, optimize, outlines

GUARDED_LOAD = """
memref.global "private" @table : memref<8xi32> = dense<3>
func.func @f(%n: index, %x: i32, %flags: memref<?xi1>) -> i32 {
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<8xi32>
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%s = %x) -> i32 {
    %c = memref.load %flags[%i] : memref<?xi1>
    %t = scf.if %c -> i32 {
      %v = memref.load %table[%c1] STATED : memref<8xi32>
      %w = arith.muli %v, %s : i32
      STORE
      scf.yield %w : i32
    } else {
      scf.yield %s : i32
    }
    scf.yield %t : i32
  }
  return %r : i32
}"""
HOISTED = GUARDED_LOAD.replace("STORE", "")
CARRIED = GUARDED_LOAD.replace("STORE", "memref.store %w, %table[%c1] : memref<8xi32>")


def before_loop(text, stated):
    return optimize(text.replace("STATED", stated)).text.partition("scf.for")[0]


@pytest.mark.parametrize("text", [HOISTED, CARRIED], ids=["hoisted", "carried"])
def test_a_speculated_load_makes_no_promise(text):
    early = before_loop(text, "{alignment = 64 : i64}")
    assert "memref.load" in early and "alignment" not in early
    assert "memref.load" not in before_loop(text, "{my.range = [0, 4]}")


def test_an_op_with_a_promise_is_not_speculatable(tmp_path):
    entry = '[[op]]\nnames = ["dear"]\nspeculatable = true\ncopyable = true\ncost = 50'
    (tmp_path / "my.toml").write_text(f'format = 2\ndialect = "my"\n{entry}\npromises = ["even"]')
    text = """func.func @f(%n: index, %step: index, %x: i32, %flags: memref<?xi1>) {
      scf.for %i = %step to %n step %step {
        %c = memref.load %flags[%i] : memref<?xi1>
        scf.if %c { %y = "my.dear"(%x) STATED : (i32) -> i32 vector.print %y : i32 }
      }
      return
    }"""
    for stated, is_hoisted in [("", True), ("<{even}>", False), ("{even}", False)]:
        after = optimize(text.replace("STATED", stated), dialects=[tmp_path / "my.toml"]).text
        assert (after.index("my.dear") < after.index("scf.for")) == is_hoisted


@pytest.mark.parametrize(
    ("dialect", "first", "other"),
    [
        ("memref", "%c0", "%c1"),
        ("memref", "%i", "%next"),
        ("affine", "symbol(%i)", "symbol(%i) + 1"),
    ],
)
def test_a_store_is_dead_if_only_another_cell_is_read_before_the_next(dialect, first, other):
    text = f"""func.func @f(%m: memref<4xi32>, %i: index, %x: i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %next = arith.addi %i, %c1 : index
      {dialect}.store %x, %m[{first}] : memref<4xi32>
      %v = {dialect}.load %m[{other}] : memref<4xi32>
      {dialect}.store %v, %m[{first}] : memref<4xi32>
      return
    }}"""
    after = optimize(text).text
    assert outlines(after)["f"].count("store") == 1
    assert differences(text, after) == []


def many_cells(count, rank):
    type = f"memref<{f'{count}x' * rank}i32>"
    constants = " ".join(f"%k{k} = arith.constant {k} : index" for k in range(count))
    cell = [", ".join([f"%k{k % count}"] * rank) for k in range(count + 1)]
    body = " ".join(
        f"%v{k} = memref.load %a[{cell[k + 1]}] : {type} %w{k} = arith.muli %v{k}, %v{k} : i32 "
        f"memref.store %w{k}, %a[{cell[k]}] : {type}"
        for k in range(count)
    )
    return f"""func.func @f(%n: index) {{
      {constants}
      %a = memref.alloca() : {type}
      scf.for %i = %k0 to %n step %k1 {{ {body} vector.print %w0 : i32 }}
      return
    }}"""


@pytest.mark.parametrize("rank", [1, 2])
def test_many_cells_take_no_cubic_join(rank, monkeypatch):
    largest, final_tables = [], LiveGraph.final_tables

    def watched(live):
        largest.append(max(rows for _, rows in live.engine.sizes()))
        return final_tables(live)

    monkeypatch.setattr(LiveGraph, "final_tables", watched)
    result = optimize(many_cells(40, rank))
    assert ("store" in result.text, result.functions[0].stopped) == (False, "saturated")
    assert max(largest) < 5 * 40**2


def test_many_stores_leave_a_loop_without_reaching_the_row_limit():
    text = many_cells(20, 1).replace("%a = memref.alloca() : memref<20xi32>", "")
    result = optimize(text.replace("(%n: index)", "(%n: index, %a: memref<20xi32>)"))
    assert result.functions[0].stopped == "saturated"
    assert "store" in result.text.rpartition("scf.yield %w")[2].partition("}")[2]


def test_a_dead_store_goes_before_the_one_that_overwrites_it_leaves_the_loop():
    text = """func.func @f(%m: memref<i32>, %k: i32) {
      %c1 = arith.constant 1 : index
      %c9 = arith.constant 9 : index
      scf.for %i = %c1 to %c9 step %c1 {
        %a = memref.load %m[] : memref<i32>
        %b = arith.muli %a, %k : i32
        memref.store %b, %m[] : memref<i32>
        %c = memref.load %m[] : memref<i32>
        %d = arith.xori %c, %k : i32
        memref.store %d, %m[] : memref<i32>
      }
      return
    }"""
    after = optimize(text).text
    assert after.count("store") == after.partition("scf.yield")[2].count("store") == 1
    assert differences(text, after) == []
