"""The verifier agrees with mlir-opt on dominance, terminators and types."""

import random
import subprocess

import pytest

from egsink_mlir import parse, verify
from egsink_mlir.dominators import Dominators
from egsink_mlir.errors import SourceError
from egsink_mlir.ir import Block, Op, Region, Value
from llvm_tools import tool


def function(body):
    return f"func.func @f(%c: i1, %x: i32) {{\n{body}\n}}"


ADD = "%y = arith.addi %x, %x : i32"
USE = '"a.use"(%y) : (i32) -> ()'

INVALID = [
    (f"{USE}\n{ADD}\nreturn", "does not dominate"),
    ("%y = arith.addi %y, %x : i32\nreturn", "does not dominate"),
    (f"cf.cond_br %c, ^a, ^b\n^a: {ADD} cf.br ^b\n^b: {USE} return", "does not dominate"),
    (f"scf.if %c {{ {USE} }}\n{ADD}\nreturn", "does not dominate"),
    (f'"a.graph"() ({{ {USE} }}) : () -> ()\n{ADD}\nreturn', "does not dominate"),
    (f"{USE}\nscf.if %c {{ {ADD} }}\nreturn", "not defined in a region around"),
    (f"module {{ {ADD} }}\nreturn", "outside the isolated region"),
    (ADD, "not a terminator"),
    ("return loc(unknown)\nreturn", "must be the last"),
    ("cf.br ^a\n^a:", "is empty"),
    ('"a.r"() ({ ^e: "a.br"()[^e] : () -> () }) : () -> ()\nreturn', "entry block"),
    ("return %x : i32", "the function's result needs ()"),
    ("cf.br ^a(%x : i32)\n^a(%z: i8): return", "^a needs (i8)"),
    ("cf.switch %x : i32, [default: ^a, 1: ^a(%x : i32)]\n^a: return", "^a needs ()"),
    ("%r = scf.if %c -> i32 { scf.yield %x : i32 }\nreturn", "needs an else"),
    ("scf.if %c { scf.yield %x : i32 }\nreturn", "result of 'scf.if' needs ()"),
    ("scf.while : () -> () { scf.condition(%c) %x : i32 } do { scf.yield }\nreturn", "needs ()"),
    ('%y = "arith.addi"(%x, %c) : (i32, i1) -> i32\nreturn', "must have type i32, not i1"),
    ('%y = "arith.addi"(%x) : (i32) -> i32\nreturn', "wrong number of operands"),
    ('%y = "arith.constant"() <{value = 1 : i8}> : () -> i32\nreturn', "needs (i8)"),
    ('"arith.cmpi"(%x, %x) <{predicate = 10}> : (i32, i32) -> i1\nreturn', "a valid 'predicate'"),
    ('"func.call"() : () -> ()\nreturn', "a valid 'callee'"),
    (
        '"memref.alloc"() <{operandSegmentSizes = array<i64: 0, 0>}> : () -> memref<i8>\nreturn',
        "wrong segment sizes",
    ),
    (
        "%m = memref.alloc() : memref<4xi32>\nmemref.store %x, %m[] : memref<4xi32> return",
        "one index",
    ),
    ("%t = tensor.empty() : tensor<4xi8>\ntensor.extract %t[] : tensor<4xi8> return", "one index"),
    ("call @f(%x) : (i32) -> ()\nreturn", "the callee needs (i1, i32)"),
]

VALID = [
    f'"a.graph"() ({{ {USE} {ADD} }}) : () -> ()\nreturn',
    f"return\n^dead: {USE} {ADD} return",
    f"cf.br ^b\n^a: {USE} return\n^b: {ADD} cf.br ^a",
    '"a.jump"()[^a] : () -> ()\n^a(%z: i8): "a.stop"() : () -> ()',
    '"a.empty"() ({ ^e: }, {}) : () -> ()\nreturn',
    '%p = "a.p"() : () -> !llvm.ptr<0>\n"a.q"(%p) : (!llvm.ptr) -> ()\nreturn',
]


@pytest.mark.parametrize(("body", "cause"), INVALID)
def test_faults_are_found(body, cause):
    module = parse(function(body))
    for root in (module, module.ops[0]) if "the callee" not in cause else (module,):
        with pytest.raises(SourceError) as caught:
            verify(root)
        assert cause in caught.value.cause


def test_mlir_opt_refuses_what_we_refuse():
    text = "\n// -----\n".join(function(body) for body, _ in INVALID)
    command = [tool("mlir-opt"), "--allow-unregistered-dialect", "--split-input-file"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["//", "-----"] * (len(INVALID) - 1)


@pytest.mark.parametrize("body", VALID)
def test_what_mlir_opt_accepts_is_accepted(body, mlir_opt):
    verify(parse(function(body)))
    assert "func.func @f" in mlir_opt(function(body))


def test_an_error_quotes_the_op():
    text = function(f"  {USE}\n{ADD}\nreturn")
    with pytest.raises(SourceError) as caught:
        verify(parse(text, "a.mlir"), text=text)
    assert str(caught.value).startswith("a.mlir:2:3: error: the definition of %y")
    assert caught.value.excerpt == f"  {USE}"


def test_a_new_op_is_reported_at_the_op_around_it():
    (root,) = parse("\n" + function("return")).ops
    root.regions[0].blocks[0].ops.insert(0, Op("a.use", [Value("i8")]))
    with pytest.raises(SourceError, match=r":2:1: error: a value of type i8 is not defined"):
        verify(root)


def test_an_op_placed_twice_is_found():
    (root,) = parse(function(f"{ADD}\nreturn")).ops
    ops = root.regions[0].blocks[0].ops
    ops.insert(0, ops[0])
    with pytest.raises(SourceError, match="defined twice"):
        verify(root)


def reachable(entry, without=None):
    found, pending = set(), [entry]
    while pending:
        block = pending.pop()
        if block is not without and block not in found:
            found.add(block)
            pending += block.ops[0].successors
    return found


def test_dominators_match_their_definition():
    rng = random.Random(0)
    for _ in range(200):
        blocks = [Block() for _ in range(rng.randint(2, 9))]
        for block in blocks:
            block.ops.append(Op("a.br", successors=rng.choices(blocks[1:], k=rng.randint(0, 3))))
        dominators, live = Dominators(Region(blocks)), reachable(blocks[0])
        for first in blocks:
            dominated = {block for block in live if dominators.dominates(first, block)}
            assert dominated == live - reachable(blocks[0], without=first)
