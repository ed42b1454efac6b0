"""The checker catches each kind of miscompile, and lets each kind of refinement pass."""

import re

import pytest

from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink_mlir import parse, verify

DIALECTS = Dialects()
TEMPLATE = """
memref.global "private" @g : memref<4xi32> = dense<0>
func.func private @external(i32) -> i32
func.func private @setjmp() -> i32
func.func private @checkpoint() -> i32 attributes {passthrough = ["returns_twice"]}
func.func @weak() attributes {llvm.linkage = #llvm.linkage<weak>} { return }
func.func @internal() attributes {llvm.linkage = #llvm.linkage<internal>} { return }
func.func private @wait() {
  "other.wait"() : () -> ()
  return
}
func.func private @square(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}
func.func @f(%x: i32, %y: i32, %p: i1, %n: index, %u: f32, %v: f32,
             %a: memref<4xi32>, %b: memref<4xi32>, %t: tensor<4xi32>, %ptr: !llvm.ptr) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  BODY
  return %r : i32
}
"""


def module(body, layout=None):
    """`load a` and `store x a` use the first cell. Unless the body defines %r, it is 0."""
    body = re.sub(r"\bload (\w+)", r"memref.load %\1[%c0] : memref<4xi32>", body)
    body = re.sub(r"\bstore (\w+) (\w+)", r"memref.store %\1, %\2[%c0] : memref<4xi32>", body)
    if space := re.search(r"%s = memref.alloc\(\) : (memref<.*?>+)", body):
        body = body.replace("%s[%c0] : memref<4xi32>", f"%s[%c0] : {space[1]}")
    if "%r =" not in body:
        body += "; %r = arith.constant 0 : i32"
    text = TEMPLATE.replace("BODY", body.replace(";", "\n"))
    parsed = parse(f"module attributes {{dlti.dl_spec = {layout}}} {{{text}}}" if layout else text)
    verify(parsed)
    return parsed


def verdict(before, after, layout=None):
    ((name, result),) = check_modules(module(before, layout), module(after, layout), DIALECTS)
    assert name == "@f"
    return result


def only_if(ops, value="%d", flag="%p"):
    arms = f"{{ {ops}; scf.yield {value} : i32 }} else {{ scf.yield %zero : i32 }}"
    return f"%r = scf.if {flag} -> i32 {arms}"


CALL = "%e = func.call @external(%x) : (i32) -> i32"
DIVIDE = "%d = arith.divsi %x, %y : i32"
BARRIER = '"gpu.barrier"() : () -> ()'
ALLOC = "%m = memref.alloc() : memref<4xi32>"
FREE = "memref.dealloc %m : memref<4xi32>"
ALLOCA = "%m = memref.alloca() : memref<4xi32>"
GLOBAL = "%g = memref.get_global @g : memref<4xi32>"
EXTRACT = '%d = "tensor.extract"(%t, %n) : (tensor<4xi32>, index) -> i32'
POINTER_LOAD = '%r = "llvm.load"(%ptr) : (!llvm.ptr) -> i32'
POINTER_STORE = '"llvm.store"(%x, %ptr) : (i32, !llvm.ptr) -> ()'
VECTOR_LOAD = '%w = "vector.load"(%a, %c0) : (memref<4xi32>, index) -> vector<4xi32>'
VECTOR_STORE = '"vector.store"(%w, %b, %c0) : (vector<4xi32>, memref<4xi32>, index) -> ()'
SPIN = """%stuck = arith.cmpi eq, %x, %one : i32
scf.while : () -> () { scf.condition(%stuck) } do { scf.yield }"""
LONG_LOOP = "%many = arith.constant 90000 : index; scf.for %i = %c0 to %many step %c1 {}"
FLOAT_BITS = "%r = arith.bitcast %w : f32 to i32"
WAIT = "func.call @wait() : () -> ()"
SETJMP = "%e = func.call @setjmp() : () -> i32"
CHECKPOINT = "%e = func.call @checkpoint() : () -> i32"
WORKGROUP = "%s = memref.alloc() : memref<4xi32, #gpu.address_space<workgroup>>"
SPAWN = '"other.spawn"() ({ store y m; "other.end"() : () -> () }) : () -> ()'
RETURN_X = "%r = arith.addi %x, %zero : i32"
ROUNDED_UP = '%w = "arith.addf"(%u, %v) <{roundingmode = 2 : i32}> : (f32, f32) -> f32'
WIDE = "%wide = arith.extsi %x : i32 to i16384; %big = arith.constant 16000 : i16384"


def forwarded(allocation, between):
    """A store of %x and a later load, and the same with %x in place of the load."""
    start = f"{allocation}; store x {allocation[1]}; {between}"
    return f"{start}; %r = load {allocation[1]}", f"{start}; {RETURN_X}"


def on_vectors(body):
    """`get a` and `put w a` move all four cells, and V is the type of those."""
    body = re.sub(r"get (\w+)", r"vector.load %\1[%c0] : memref<4xi32>, V", body)
    body = re.sub(r"put (\w+) (\w+)", r"vector.store %\1, %\2[%c0] : memref<4xi32>, V", body)
    return body.replace("V", "vector<4xi32>")


def counting(before, inside):
    return f"""{before}; %end = scf.while (%i = %c0) : (index) -> index {{
      %go = arith.cmpi slt, %i, %n : index; scf.condition(%go) %i : index
    }} do {{ ^bb0(%j: index): {inside}; %k = arith.addi %j, %c1 : index; scf.yield %k : index }}"""


MISCOMPILES = {
    "unused unknown op dropped": ('%o = "other.op"() : () -> i32', ""),
    "effects swapped": (f"{CALL}; vector.print %y : i32", f"vector.print %y : i32; {CALL}"),
    "call sunk": (f"{CALL}; {only_if('', '%e')}", only_if(CALL, "%e")),
    "division speculated": (only_if(DIVIDE), f"{DIVIDE}; {only_if('')}"),
    "division above a call that may not return": (f"{CALL}; {DIVIDE}", f"{DIVIDE}; {CALL}"),
    "endless loop above a call": (f"{CALL}; {SPIN}", f"{SPIN}; {CALL}"),
    "minimum by minus one": (
        f"%k = arith.cmpi ne, %y, %zero : i32; scf.if %p {{ scf.if %k {{ {DIVIDE} }} }}",
        f"%k = arith.cmpi ne, %y, %zero : i32; scf.if %k {{ {DIVIDE} }}",
    ),
    "load speculated": (
        only_if("%d = memref.load %a[%n] : memref<4xi32>"),
        f"%d = memref.load %a[%n] : memref<4xi32>; {only_if('')}",
    ),
    "extract speculated": (only_if(EXTRACT), f"{EXTRACT}; {only_if('')}"),
    "endless loop speculated": (f"scf.if %p {{ {SPIN} }}", SPIN),
    "select to branch": ("%r = arith.select %p, %x, %zero : i32", only_if("", "%x")),
    "select to and": (
        "%k = arith.trunci %x : i32 to i1; %no = arith.constant false;"
        "%s = arith.select %p, %k, %no : i1; %r = arith.extui %s : i1 to i32",
        "%k = arith.trunci %x : i32 to i1; %s = arith.andi %p, %k : i1;"
        "%r = arith.extui %s : i1 to i32",
    ),
    "value to poison": ("", "%r = ub.poison : i32"),
    "flag added": ("%r = arith.addi %x, %y : i32", "%r = arith.addi %x, %y overflow<nsw> : i32"),
    "load across a barrier": (f"%r = load a; {BARRIER}", f"{BARRIER}; %r = load a"),
    "store across a call": (f"store y a; {CALL}", f"{CALL}; store y a"),
    "arguments alias": ("%r = load a; store x b", "store x b; %r = load a"),
    "argument aliases a global": (
        f"{GLOBAL}; %r = load a; store x g",
        f"{GLOBAL}; store x g; %r = load a",
    ),
    "load past a free": (
        f"{ALLOC}; store x m; %r = load m; {FREE}",
        f"{ALLOC}; store x m; {FREE}; %r = load m",
    ),
    "skipped region hides a store": (
        "store x a; scf.if %p { store y a }",
        "scf.if %p { store y a }",
    ),
    "loop of zero trips": ("scf.for %i = %c0 to %n step %c1 { store x a }", "store x a"),
    "allocations merged": (
        f"{ALLOC}; %o = memref.alloc() : memref<4xi32>; store x m; store y o; %r = load m",
        f"{ALLOC}; store x m; store y m; %r = load m",
    ),
    "escaped allocation": (
        f'{ALLOC}; "other.op"(%m) : (memref<4xi32>) -> (); store x m; {CALL}',
        f'{ALLOC}; "other.op"(%m) : (memref<4xi32>) -> (); {CALL}',
    ),
    "alloca enters a loop": (counting(ALLOCA, "store x m"), counting("", f"{ALLOCA}; store x m")),
    "signed zero": (
        f"%z = arith.constant 0.0 : f32; %w = arith.addf %u, %z : f32; {FLOAT_BITS}",
        "%r = arith.bitcast %u : f32 to i32",
    ),
    "NaN": (
        "%k = arith.cmpf oge, %u, %v : f32; %r = arith.extui %k : i1 to i32",
        "%k = arith.cmpf uge, %u, %v : f32; %r = arith.extui %k : i1 to i32",
    ),
    "rare branch": (
        "%z = arith.constant 123456 : i32; %k = arith.cmpi eq, %x, %z : i32;"
        + only_if("", "%one", "%k"),
        "",
    ),
    "pointer load past a store": (
        f"{POINTER_LOAD}; {POINTER_STORE}",
        f"{POINTER_STORE}; {POINTER_LOAD}",
    ),
    "described read past a store": (
        f"{VECTOR_LOAD}; store x a; {VECTOR_STORE}",
        f"store x a; {VECTOR_LOAD}; {VECTOR_STORE}",
    ),
    "first cell spread in place of a copy": (
        on_vectors("%w = get a; put w b"),
        on_vectors("%k = load a; %w = vector.broadcast %k : i32 to V; put w b"),
    ),
    "weak callee dropped": ("func.call @weak() : () -> ()", ""),
    "local kept across setjmp": forwarded(ALLOCA, SETJMP),
    "local kept across a call marked to return twice": forwarded(ALLOCA, CHECKPOINT),
    "local read after setjmp in place of its copy": tuple(
        f"{ALLOCA}; %o = memref.alloca() : memref<4xi32>; store x m; store x o; {SETJMP};"
        f"%r = load {source}"
        for source in "om"
    ),
    "workgroup memory kept across a barrier": forwarded(WORKGROUP, BARRIER),
    "workgroup memory kept across a helper": forwarded(WORKGROUP, WAIT),
    "numbered address space kept across a call": forwarded(
        "%s = memref.alloc() : memref<4xi32, 3>", CALL
    ),
    "workgroup store dropped": (
        f"{WORKGROUP}; store x s; {WAIT}; store y s",
        f"{WORKGROUP}; {WAIT}; store y s",
    ),
    "workgroup load before another thread's store": (
        f"{WORKGROUP}; {WAIT}; %r = load s",
        f"{WORKGROUP}; %r = load s; {WAIT}",
    ),
    "buffer of an unknown region kept across a helper": forwarded(f"{ALLOC}; {SPAWN}", WAIT),
    "rounding mode ignored": (
        f"{ROUNDED_UP}; {FLOAT_BITS}",
        f"%w = arith.addf %u, %v : f32; {FLOAT_BITS}",
    ),
    "rounding mode ignored on a vector": (
        "%k = arith.constant dense<0.1> : vector<2xf32>;"
        '%w = "arith.mulf"(%k, %k) <{roundingmode = 2 : i32}>'
        " : (vector<2xf32>, vector<2xf32>) -> vector<2xf32>",
        "",
    ),
    "call with an unknown property dropped": (
        '%s = "func.call"(%x) <{callee = @square, novel}> : (i32) -> i32',
        "",
    ),
    "wide integer": tuple(
        f"{WIDE}; %w = arith.{shift} %wide, %big : i16384; vector.print %w : i16384"
        for shift in ("shli", "shrsi")
    ),
}

REFINEMENTS = {
    "poison to a value": (
        "%r = ub.poison : i32; store r a; %e = func.call @external(%r) : (i32) -> i32; store e b",
        "%r = arith.addi %y, %y : i32; store r a; %e = func.call @external(%y) : (i32) -> i32;"
        "store e b",
    ),
    "flag dropped": ("%r = arith.addi %x, %y overflow<nsw> : i32", "%r = arith.addi %y, %x : i32"),
    "division sunk": (f"{DIVIDE}; {only_if('')}", only_if(DIVIDE)),
    "branch to select": (only_if("", "%x"), "%r = arith.select %p, %x, %zero : i32"),
    "unused allocation dropped": (f"{ALLOC}; store x m; {CALL}; {FREE}", CALL),
    "own pure call dropped": (f"%s = func.call @square(%x) : (i32) -> i32; {CALL}", CALL),
    "dead store dropped": (
        "store x a; vector.print %x : i32; store y a",
        "vector.print %x : i32; store y a",
    ),
    "local load across a call": (
        f"{ALLOCA}; store x m; %r = load m; {CALL}",
        f"{ALLOCA}; store x m; {CALL}; %r = load m",
    ),
    "described pure op sunk": (f"{EXTRACT}; {CALL}; {only_if('')}", f"{CALL}; {only_if(EXTRACT)}"),
    "described read dropped": (f"{VECTOR_LOAD}; {CALL}", CALL),
    "vector stored back": (on_vectors("%w = get a; put w a"), ""),
    "vector restored": (
        on_vectors("%w = get a; %k = arith.addi %w, %w : V; put k a; put w a"),
        "",
    ),
    "vector identity between memories": (
        on_vectors("%w = get a; %k = arith.andi %w, %w : V; put k b"),
        on_vectors("%w = get a; put w b"),
    ),
    "vector store forwarded": tuple(
        on_vectors(f"%w = get a; %k = arith.muli %w, %w : V; put k b; {use} : V")
        for use in ("%l = get b; vector.print %l", "vector.print %k")
    ),
    "pointer store forwarded": (
        f"{POINTER_STORE}; {POINTER_LOAD}",
        f"{POINTER_STORE}; %r = arith.addi %x, %zero : i32",
    ),
    "final callee dropped": ("func.call @internal() : () -> ()", ""),
    "local kept across a helper": forwarded(ALLOCA, WAIT),
    "private address space kept across a helper": forwarded(
        WORKGROUP.replace("workgroup", "private"), WAIT
    ),
    "unused workgroup buffer dropped": (
        f"%o{WORKGROUP[2:]}; {WORKGROUP}; store x s; {WAIT}; %r = load s",
        f"{WORKGROUP}; store x s; {WAIT}; %r = load s",
    ),
    "unused local dropped before setjmp": (
        f"%o = memref.alloca() : memref<4xi32>; {ALLOCA}; store x m; {SETJMP}; %r = load m",
        f"{ALLOCA}; store x m; {SETJMP}; %r = load m",
    ),
    "wide operand of an uninterpreted op": tuple(
        f'{WIDE}; %w = arith.shli %wide, %big : i16384; %k = "llvm.xor"(%w, %big)'
        f" : (i16384, i16384) -> i16384; %r = arith.trunci %k : i16384 to i32; {dead}"
        for dead in ("%d = arith.addi %x, %x : i32", "")
    ),
    "NaN payload": (
        f"%s = arith.negf %u : f32; %w = arith.subf %v, %s : f32; {FLOAT_BITS}",
        f"%w = arith.addf %u, %v : f32; {FLOAT_BITS}",
    ),
}


@pytest.mark.parametrize("name", MISCOMPILES)
def test_a_miscompile_is_caught(name):
    assert verdict(*MISCOMPILES[name]).status == "differs"


@pytest.mark.parametrize("name", REFINEMENTS)
def test_a_refinement_is_accepted(name):
    result = verdict(*REFINEMENTS[name])
    assert result.status == "agreed", result
    assert result.runs >= 20


@pytest.mark.parametrize(
    ("layout", "status"), [(None, "agreed"), ("#dlti.dl_spec<index = 16 : i32>", "differs")]
)
def test_a_round_trip_through_index_loses_what_the_layout_has_no_room_for(layout, status):
    round_trip = "%i = arith.index_cast %x : i32 to index; %r = arith.index_cast %i : index to i32"
    assert verdict(round_trip, RETURN_X, layout).status == status


def test_an_index_argument_fits_the_layout():
    widened = "%k = arith.index_castui %n : index to i32"
    masked = f"{widened}; %mask = arith.constant 65535 : i32; %r = arith.andi %k, %mask : i32"
    result = verdict(widened.replace("%k", "%r"), masked, "#dlti.dl_spec<index = 16 : i32>")
    assert result.status == "agreed", result


def test_a_counted_loop_that_runs_early_is_slow_but_not_wrong():
    assert verdict(f"scf.if %p {{ {LONG_LOOP} }}", LONG_LOOP).status == "agreed"


def test_a_report_gives_the_inputs_and_both_outcomes():
    report = verdict(*MISCOMPILES["division speculated"]).report
    assert re.search(r"inputs: +%x = .*%p = false", report)
    assert "original:  returns (0)" in report
    assert re.search(r"optimized: stops on line \d+: undefined behaviour", report)


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("%d = arith.divui %x, %zero : i32", "", "undefined behaviour on line"),
        ("cf.br ^loop; ^loop: cf.br ^loop; ^never:", "", "runs too long"),
        (
            "%m = memref.alloc() : memref<2000x2000xi8>;"
            "memref.copy %m, %m : memref<2000x2000xi8> to memref<2000x2000xi8>",
            "",
            "runs too long",
        ),
        (
            "%z = arith.constant 0.0 : f32;"
            f"%w = arith.addf %u, %z fastmath<nsz> : f32; {FLOAT_BITS}",
            "%r = arith.bitcast %u : f32 to i32",
            "fastmath",
        ),
    ],
)
def test_what_cannot_be_checked_says_why(before, after, reason):
    result = verdict(before, after)
    assert result.status == "unchecked"
    assert reason in result.report


def test_functions_in_nested_modules_are_paired_in_order():
    def nested(second):
        function = "func.func @f() -> i8 {{ %r = arith.constant {} : i8 return %r : i8 }}"
        return parse(
            f"module @a {{ {function.format(1)} }} module @b {{ {function.format(second)} }}"
        )

    verdicts = check_modules(nested(2), nested(3), DIALECTS)
    assert [(name, result.status) for name, result in verdicts] == [("@b::@f", "differs")]
