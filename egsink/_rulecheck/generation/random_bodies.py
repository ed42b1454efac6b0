"""Random ops whose regions are optimized, though they are neither branches nor plain loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from egsink._rulecheck.generation import random_ops as ops
from egsink._rulecheck.generation.builder import Builder, Name, declared, names, typed
from egsink._rulecheck.generation.random_control import statements

_TENSOR = "tensor<4xi32>"
_MAPS = ("affine_map<(d0) -> (d0)>", "affine_map<(d0) -> (3 - d0)>", "affine_map<(d0) -> (0)>")
_REDUCTIONS = ("addi", "muli", "andi", "ori")


def _limit(b: Builder) -> Name:
    return ops.small(b, "index") if b.chance(50) else b.literal(b.one_of((2, 0, 1, 4)), "index")


def _work(b: Builder, counter: Name) -> None:
    """The counter is below 4."""
    if b.chance(50):
        b.define(f"memref.load {ops.whole_memory(b)}[{counter}] : {ops.CELLS}", "i32")
    statements(b, 4)
    if b.chance(50):
        b.emit(
            f"memref.store {b.pick('i32', True)}, {ops.whole_memory(b)}[{counter}] : {ops.CELLS}"
        )


def parallel(b: Builder) -> None:
    counter, low, step = b.fresh("index"), b.literal(0, "index"), b.literal(1, "index")
    head = f"scf.parallel ({counter}) = ({low}) to ({_limit(b)}) step ({step})"
    total = b.fresh("i32") if b.chance(60) else None
    b.emit(f"{total} = {head} init ({b.pick('i32')}) -> i32 {{" if total else f"{head} {{")
    with b.region([counter]):
        _work(b, counter)
        if total:
            x, y, z = (b.fresh("i32") for _ in range(3))
            b.line(f"scf.reduce({b.pick('i32')} : i32) {{ ^bb0{declared([x, y])}:")
            b.line(f"  {z} = arith.{b.one_of(_REDUCTIONS)} {x}, {y} : i32")
            b.line(f"  scf.reduce.return {z} : i32 }}")
    b.line("}")
    b.values += [total] if total else []


def forall(b: Builder) -> None:
    counter = b.fresh("index")
    b.emit(f"scf.forall ({counter}) in ({_limit(b) if b.chance(50) else b.one_of((2, 0, 4))}) {{")
    with b.region([counter]):
        _work(b, counter)
    b.line("}")


def affine_parallel(b: Builder) -> None:
    counter, total = b.fresh("index"), b.fresh("i32")
    limit = b.one_of(("3", "min(symbol(%n), 4)", "0"))
    head = f'affine.parallel ({counter}) = (0) to ({limit}) reduce ("{b.one_of(_REDUCTIONS)}")'
    b.emit(f"{total} = {head} -> (i32) {{")
    with b.region([counter]):
        _work(b, counter)
        b.line(f"affine.yield {b.pick('i32')} : i32")
    b.line("}")
    b.values.append(total)


def alloca_scope(b: Builder) -> None:
    result = b.fresh("i32")
    b.emit(f"{result} = memref.alloca_scope -> (i32) {{")
    with b.region():
        if b.chance(50):
            ops.allocate(b)
        statements(b, 4)
        b.line(f"memref.alloca_scope.return {b.pick('i32')} : i32")
    b.line("}")
    b.values.append(result)


def _generic(b: Builder, source: Name, target: Name, results: Sequence[Name] = ()) -> None:
    elements = [b.fresh("i32"), b.fresh("i32")]
    maps = f"indexing_maps = [{b.one_of(_MAPS)}, {_MAPS[0]}]"
    head = f'linalg.generic {{{maps}, iterator_types = ["parallel"]}}'
    operands = f"ins({typed([source])}) outs({typed([target])})"
    b.emit(f"{names(results)}{' = ' * bool(results)}{head} {operands} {{")
    b.line(f"^bb0{declared(elements)}:")
    with b.region(elements):
        if b.chance(30):
            ops.convert(
                b, "index_cast", b.define("linalg.index 0 : index", "index", False, False), "i32"
            )
        for _ in range(b.one_of((2, 1, 4))):
            b.one_of((ops.arithmetic, ops.arithmetic, ops.division, ops.select, ops.repeat))(b)
        if b.chance(25):
            statements(b)
        b.line(f"linalg.yield {b.pick('i32', constants=5)} : i32")
    b.line(f"}}{f' -> {_TENSOR}' * bool(results)}")


def generic_on_memrefs(b: Builder) -> None:
    _generic(b, ops.whole_memory(b), ops.whole_memory(b))


def _tensor(b: Builder) -> Name:
    tensor = b.fresh(_TENSOR)
    b.emit(f"{tensor} = tensor.splat {b.pick('i32', safe=True)} : {_TENSOR}")
    return tensor


def _extract(b: Builder, tensor: Name) -> None:
    b.define(f"tensor.extract {tensor}[{b.literal(1, 'index')}] : {_TENSOR}", "i32")


def generic_on_tensors(b: Builder) -> None:
    result = b.fresh(_TENSOR)
    _generic(b, _tensor(b), _tensor(b), [result])
    _extract(b, result)


def forall_on_tensors(b: Builder) -> None:
    counter, shared, result, part = b.fresh("index"), *(b.fresh(_TENSOR) for _ in range(3))
    head = f"scf.forall ({counter}) in ({_limit(b)}) shared_outs({shared} = {_tensor(b)})"
    b.emit(f"{result} = {head} -> ({_TENSOR}) {{")
    with b.region([counter]):
        _work(b, counter)
        b.line(f"{part} = tensor.splat {b.pick('i32', safe=True)} : tensor<1xi32>")
        insert = f"tensor.parallel_insert_slice {part} into {shared}[{counter}] [1] [1]"
        b.line(f"scf.forall.in_parallel {{ {insert} : tensor<1xi32> into {_TENSOR} }}")
    b.line("}")
    _extract(b, result)


def launch(b: Builder) -> None:
    sizes, arguments = [b.literal(2, "index")] * 6, [b.fresh("index") for _ in range(12)]
    segments = "operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>"
    b.emit(f'"gpu.launch"({names(sizes)}) <{{{segments}}}> ({{')
    b.line(f"^bb0{declared(arguments)}:")
    with b.region(arguments[:1], blocks=True):
        _work(b, ops.binary(b, "andi", arguments[3], b.literal(3, "index")))
        b.line('"gpu.terminator"() : () -> ()')
    b.line(f"}}) {{workgroup_attributions = 0 : i64}} : ({', '.join(['index'] * 6)}) -> ()")


RUNNABLE_BODIES: list[Callable[[Builder], None]] = [
    parallel,
    forall,
    affine_parallel,
    generic_on_memrefs,
]
BODIES = [*RUNNABLE_BODIES, alloca_scope, generic_on_tensors, forall_on_tensors, launch]
