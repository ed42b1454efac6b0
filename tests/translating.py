"""Rewrites generated programs into other dialects, with the same meaning."""

import subprocess
from pathlib import Path

from egsink_mlir import attributes, parse, print_module
from egsink_mlir.ir import Block, Op, Value
from llvm_tools import tool

TOY = Path(__file__).parent.parent / "examples/dialects/toy.toml"
TO_LLVM = (
    *("--convert-linalg-to-loops", "--scf-forall-to-for"),
    *("--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf", "--arith-expand"),
    *("--convert-vector-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"),
)

_MEANT = {
    "number": "constant",
    "plus": "addi addf",
    "minus": "subi subf",
    "times": "muli mulf",
    "over": "divsi divf",
    "larger": "maxsi",
    "both": "andi",
    "either": "ori",
    "differ": "xori",
    "choose": "select",
}
_NAMES = {f"arith.{old}": f"toy.{new}" for new, listed in _MEANT.items() for old in listed.split()}
_NAMES |= {"memref.load": "toy.get", "memref.store": "toy.put"}
_COMPARISONS = ('"="', '"/="', '"<"', '"<="', '">"', '">="')


def piped(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_llvm(text):
    """Of a program that was generated as `runnable`."""
    lowered = piped([tool("mlir-opt"), *TO_LLVM, "--mlir-print-op-generic"], text)
    # The checker takes a struct that is built up from poison for poison as a whole.
    return lowered.replace('poison"() : () -> !llvm.struct', 'undef"() : () -> !llvm.struct')


def in_toy(text):
    """What toy cannot say stays as it is."""
    module = parse(text)
    # The code in an unknown op's region is part of that op's identity.
    holders = [op for op in module.walk() if not op.name.startswith("unknown.")]
    for block in [block for op in holders for region in op.regions for block in region.blocks]:
        block.ops = [new for op in block.ops for new in (*_rewrite(op), op)]
    return print_module(module)


def _rewrite(op):
    """Changes the op in place, and gives the ops that must come before it."""
    before = []

    def value(name, operands, type, **properties):
        before.append(Op(f"toy.{name}", operands, [Value(type)], properties))
        return before[-1].results[0]

    def number(n, type):
        return value("number", [], type, value=f"{n} : {type}")

    def become(name, *ends):
        op.name, op.properties = f"toy.{name}", {}
        for region, end in zip(op.regions, ends, strict=True):
            region.blocks = region.blocks or [Block([], [Op("")])]
            region.blocks[0].ops[-1].name = f"toy.{end}"

    if op.name == "scf.if":
        become("when", "give", "give")
    elif op.name == "scf.index_switch":
        cases, (selector,) = attributes.dense_array(op.get("cases")), op.operands
        if cases != [*range(len(cases))]:
            op.operands = [number(-1, "index")]
            for k, case in enumerate(cases):
                is_it = value("compare", [selector, number(case, "index")], "i1", how='"="')
                op.operands = [value("choose", [is_it, number(k, "index"), *op.operands], "index")]
        op.regions.append(op.regions.pop(0))
        become("pick", *["give"] * len(op.regions))
    elif op.name == "scf.while":
        head = op.regions[0].blocks[0]
        if head.ops[-1].operands[1:] == head.arguments:
            del head.ops[-1].operands[1:]
            become("repeat", "go_on", "give")
    elif op.name == "scf.for":
        # Unlike scf.for, toy.count is no allocation scope.
        if not op.properties and all(inner.name != "memref.alloca" for inner in op.walk()):
            lower, upper, step = op.operands[:3]
            op.operands[:3] = (
                step,
                lower,
                value("minus", [upper, number(1, upper.type)], upper.type),
            )
            become("count", "next")
    elif op.name == "arith.cmpi":
        if (predicate := attributes.integer(op.get("predicate"))) < len(_COMPARISONS):
            op.name, op.properties = "toy.compare", {"how": _COMPARISONS[predicate]}
    elif op.name in _NAMES:
        if op.properties == {"overflowFlags": "#arith.overflow<nsw>"}:
            op.name, op.properties = _NAMES[op.name], {"exact_sum": "unit"}
        elif op.properties.keys() <= {"value"}:
            op.name = _NAMES[op.name]
    return before
