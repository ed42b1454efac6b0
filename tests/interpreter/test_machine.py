"""Control flow, memory, and how a run ends."""

from pathlib import Path

import pytest

from egsink._interpreter.faults import TooLong, Undefined, Unsupported
from egsink._interpreter.machine import Machine
from egsink_mlir import parse, verify

TRAPS = sorted((Path(__file__).parents[1] / "programs" / "traps").glob("*.mlir"))
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index " for n in range(5))


def output_of(text, max_steps=1_000_000):
    module, pieces = parse(text), []
    verify(module)
    machine = Machine(module, pieces.append)
    machine.call(machine.symbols.definitions["main",], [], max_steps)
    return "".join(pieces)


def main(body):
    """The body starts on line 2."""
    return f"func.func @main() {{ {CONSTANTS}\n{body}\nreturn\n}}"


@pytest.mark.parametrize("trap", TRAPS, ids=lambda path: path.stem)
def test_traps_print_what_mlir_runner_printed(trap):
    assert output_of(trap.read_text()) == trap.with_suffix(".out").read_text()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%p = ub.poison : i1\nscf.if %p {}", "branch on poison"),
        ("%p = ub.poison : index\nscf.index_switch %p default {}", "switch on poison"),
        ("%p = ub.poison : index\nscf.for %i = %c0 to %p step %c1 {}", "bound or step is poison"),
        ("%s = arith.subi %c0, %c1 : index\nscf.for %i = %c0 to %c0 step %s {}", "step is -1"),
        ("\n%q = arith.remui %c1, %c0 : index", "division by zero"),
        ("%m = memref.alloc() : memref<2xi8>\nmemref.load %m[%c2] : memref<2xi8>", "out of bounds"),
        (
            "%m = memref.alloc() : memref<i8> memref.dealloc %m : memref<i8>\n"
            "memref.load %m[] : memref<i8>",
            "after it was freed",
        ),
        (
            "%m = memref.alloc() : memref<i8> memref.dealloc %m : memref<i8>\n"
            "memref.dealloc %m : memref<i8>",
            "freed twice",
        ),
        ("%m = memref.alloca() : memref<i8>\nmemref.dealloc %m : memref<i8>", "not on the heap"),
        (
            "%m = memref.alloc() : memref<i8> "
            "%r = scf.for %i = %c0 to %c1 step %c1 iter_args(%a = %m) -> memref<i8> { "
            "%s = memref.alloca() : memref<i8> scf.yield %s : memref<i8> }\n"
            "memref.load %r[] : memref<i8>",
            "allocation scope ended",
        ),
    ],
)
def test_undefined_behaviour_is_reported_at_its_op(body, cause):
    with pytest.raises(Undefined, match=cause) as caught:
        output_of(main(body))
    assert caught.value.op.line == 3


def test_an_unsupported_op_stops_only_a_run_that_reaches_it():
    body = '%b = arith.constant {}\nscf.if %b {{ "other.op"() : () -> () }}'
    assert output_of(main(body.format("false"))) == ""
    with pytest.raises(Unsupported, match=r"other\.op"):
        output_of(main(body.format("true")))


def test_an_endless_loop_meets_the_step_limit():
    with pytest.raises(TooLong, match="after 1000 ops"):
        output_of("func.func @main() {\ncf.br ^a\n^a:\ncf.br ^a\n}", max_steps=1000)


def test_loop_arguments_change_all_at_once():
    body = """
    %r:3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %c3, %b = %c4, %last = %c0)
        -> (index, index, index) {
      scf.yield %b, %a, %i : index, index, index
    }
    vector.print %r#0 : index
    vector.print %r#2 : index"""
    assert output_of(main(body)) == "4\n2\n"


def test_views_share_cells_with_their_source():
    body = """
    %m = memref.alloc() : memref<12xindex>
    %all = arith.constant 12 : index
    scf.for %i = %c0 to %all step %c1 { memref.store %i, %m[%i] : memref<12xindex> }
    %e = memref.expand_shape %m [[0, 1]] output_shape [3, 4]
      : memref<12xindex> into memref<3x4xindex>
    %t = memref.transpose %e (i, j) -> (j, i)
      : memref<3x4xindex> to memref<4x3xindex, strided<[1, 4]>>
    %column = memref.subview %e[0, %c1] [3, 1] [1, 1]
      : memref<3x4xindex> to memref<3xindex, strided<[4], offset: ?>>
    %flat = memref.collapse_shape %e [[0, 1]] : memref<3x4xindex> into memref<12xindex>
    %odd = memref.reinterpret_cast %m to offset: [1], sizes: [6], strides: [2]
      : memref<12xindex> to memref<6xindex, strided<[2], offset: 1>>
    %a = memref.load %t[%c3, %c1] : memref<4x3xindex, strided<[1, 4]>>
    %b = memref.load %column[%c2] : memref<3xindex, strided<[4], offset: ?>>
    %c = memref.load %flat[%c4] : memref<12xindex>
    %d = memref.load %odd[%c2] : memref<6xindex, strided<[2], offset: 1>>
    """ + "".join(f"vector.print %{name} : index\n" for name in "abcd")
    assert output_of(main(body)).split() == ["7", "9", "4", "5"]


def test_affine_loops_conditions_and_maps():
    body = """
    "affine.for"(%c4) <{lowerBoundMap = affine_map<() -> (-3)>, step = 1 : index,
        upperBoundMap = affine_map<()[s0] -> (s0, 9)>,
        operandSegmentSizes = array<i32: 0, 1, 0>}> ({
    ^bb0(%i: index):
      "affine.if"(%i) <{condition = affine_set<(d0) : (d0 mod 2 - 1 == 0, -d0 + 2 >= 0)>}> ({
        %v = "affine.apply"(%i) <{map = affine_map<(d0) -> (10 - (d0 floordiv 2) * 3)>}>
          : (index) -> index
        vector.print %v : index
        "affine.yield"() : () -> ()
      }, {}) : (index) -> ()
      "affine.yield"() : () -> ()
    }) : (index) -> ()"""
    assert output_of(main(body)).split() == ["16", "13", "10"]


def test_deep_nesting_needs_no_python_stack():
    loops = "".join(f"scf.for %i{n} = %c0 to %c1 step %c1 {{\n" for n in range(250))
    assert output_of(main(loops + "vector.print %c4 : index\n" + "}\n" * 250)) == "4\n"


def test_deep_recursion_needs_no_python_stack():
    depth = """
    func.func @depth(%n: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %done = arith.cmpi eq, %n, %zero : i32
      cf.cond_br %done, ^out(%zero : i32), ^deeper
    ^deeper:
      %less = arith.subi %n, %one : i32
      %below = func.call @depth(%less) : (i32) -> i32
      %sum = arith.addi %below, %one : i32
      cf.br ^out(%sum : i32)
    ^out(%result: i32):
      return %result : i32
    }"""
    body = "%n = arith.constant 20000 : i32 %d = func.call @depth(%n) : (i32) -> i32"
    assert output_of(depth + main(body + " vector.print %d : i32")) == "20000\n"
