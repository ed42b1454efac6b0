"""What the built-in dialect files say about ops."""

import pickle
from dataclasses import replace

import pytest

from dialects.making import op, segments
from egsink._dialects.description import Description, RegionDescription
from egsink._dialects.registry import Dialects, built_in_dialects, built_in_entries
from egsink._dialects.scaling import DYNAMIC_SIZE
from egsink_mlir.ir import Block

describe = Dialects().describe
BUILT_IN = sorted(built_in_dialects())


def matmul(kind, m=2, k=3, n=5, **properties):
    types = [f"{kind}<{rows}x{columns}xf32>" for rows, columns in ((m, k), (k, n), (m, n))]
    results = types[2] if kind == "tensor" else ""
    return op("linalg.matmul", " ".join(types), results, **segments(2, 1), **properties)


def maps(dimensions, *results):
    return "[" + ", ".join(f"affine_map<({dimensions}) -> ({each})>" for each in results) + "]"


def test_an_undescribed_op_is_unknown_and_its_regions_are_isolated():
    regions = (RegionDescription(isolated=True),) * 2
    assert describe(op("my.op", "i32", regions=[[], []])) == Description(regions=regions)


@pytest.mark.parametrize(
    "odd",
    [
        op("arith.addi", "i32", "i32"),
        op("arith.constant", "i32", "i32"),
        op("memref.load", "", "i32"),
        op("memref.store", "i32"),
        op("memref.subview", "", "memref<f32>"),
        op("affine.if", "index", regions=[[]]),
        op("func.func"),
        op("affine.for", "index", regions=[[]]),
        op("linalg.matmul", "tensor<2xf32>", **segments(2, 1)),
        op("linalg.matmul", "f32 f32 f32", **segments(2, 1)),
    ],
    ids=repr,
)
def test_an_op_that_does_not_fit_its_entry_is_unknown(odd):
    regions = (RegionDescription(isolated=True),) * len(odd.regions)
    description = describe(odd)
    assert description.misfit == "its operands, results or regions"
    restricted = replace(description, misfit=None, affine_operands=())
    assert restricted == Description(regions=regions, cost=description.cost)


@pytest.mark.parametrize("dialect", BUILT_IN)
def test_descriptions_are_consistent_whatever_the_operands(dialect):
    for name in built_in_entries(dialect):
        for operands in ("", "i32", "memref<?xf32> index", "tensor<*xf32> !my.type vector<4xi1>"):
            for results, regions in (("", []), ("i32", []), ("tensor<4xf32>", [[]])):
                each = op(name, operands, results, regions=regions)
                facts = describe(each)
                assert len(facts.regions) == len(regions)
                assert not facts.speculatable or (facts.returns and not facts.effects)
                assert not facts.pinned or not (facts.copyable or facts.speculatable)
                picked = (*(facts.reads or ()), *(facts.writes or ()), *facts.affine_operands)
                assert all(0 <= index < len(each.operands) for index in picked)


@pytest.mark.parametrize(
    "trapping",
    [
        *(op(f"arith.{name}", "i32 i32", "i32") for name in ("divsi", "remsi", "floordivsi")),
        op("index.remu", "index index", "index"),
        op("llvm.sdiv", "i32 i32", "i32"),
        op("math.ipowi", "i32 i32", "i32"),
        op("arith.addf", "tensor<?xf32> tensor<?xf32>", "tensor<?xf32>"),
        op("tensor.extract", "tensor<4xf32> index", "f32"),
        op("tensor.cast", "tensor<?xf32>", "tensor<4xf32>"),
        op("memref.dim", "memref<?xf32> index", "index"),
        op("vector.extract", "vector<4xf32> index", "f32"),
        op("affine.apply", "index index", "index", map="affine_map<(d0)[s0] -> (d0 mod s0)>"),
        op("affine.apply", "index", "index", map="affine_map<(d0) -> (d0 floordiv 0)>"),
        op("scf.if", "i1", regions=[[], []]),
        matmul("tensor", k="?"),
        matmul("tensor", indexing_maps=maps("d0, d1, d2", "d0, d2 mod 4", "d2, d1", "d0, d1")),
    ],
    ids=repr,
)
def test_an_op_that_can_be_undefined_has_no_effects_but_is_not_speculatable(trapping):
    facts = describe(trapping)
    assert (facts.effects, facts.returns, facts.speculatable) == (set(), True, False)


@pytest.mark.parametrize(
    "total",
    [
        op("arith.divf", "f32 f32", "f32"),
        op("arith.addf", "tensor<4xf32> tensor<4xf32>", "tensor<4xf32>"),
        op("math.exp", "tensor<?xf32>", "tensor<?xf32>"),
        op("vector.extract", "vector<4xf32>", "f32"),
        op("affine.apply", "index", "index", map="affine_map<(d0) -> (d0 mod 4 + 1)>"),
        matmul("tensor"),
    ],
    ids=repr,
)
def test_an_op_that_is_defined_everywhere_is_speculatable(total):
    assert describe(total).speculatable


def test_a_linalg_op_on_memrefs_reads_its_operands_and_writes_its_outputs():
    facts = describe(matmul("memref"))
    assert (facts.effects, facts.reads, facts.writes) == ({"read", "write"}, (0, 1, 2), (2,))
    assert not facts.speculatable
    fill = describe(op("linalg.fill", "f32 memref<4xf32>", **segments(1, 1)))
    assert (fill.reads, fill.writes) == ((1,), (1,))
    both = "memref<4xf32> memref<4xi32> memref<f32> memref<i32>"
    assert describe(op("linalg.reduce", both)).writes == (2, 3)


def test_a_vector_transfer_has_effects_only_on_a_memref():
    for kind, effects in (("tensor", set()), ("memref", {"write"})):
        write = op("vector.transfer_write", f"vector<4xf32> {kind}<8xf32> index")
        assert describe(write).effects == effects


@pytest.mark.parametrize(
    ("properties", "pinned"),
    [
        ({}, False),
        ({"ordering": "0 : i64"}, False),
        ({"ordering": "0"}, False),
        ({"ordering": "4 : i64"}, True),
        ({"volatile_": "unit"}, True),
    ],
)
def test_volatile_and_atomic_loads_are_pinned(properties, pinned):
    facts = describe(op("llvm.load", "!llvm.ptr", "i32", **properties))
    expected = (None, {"unknown"}) if pinned else ("load", {"read"})
    assert (facts.pinned, facts.access, facts.effects) == (pinned, *expected)


def test_convergent_ops_and_calls_are_pinned():
    assert describe(op("gpu.shuffle", "f32 i32 i32", "f32 i1")).pinned
    assert describe(op("gpu.barrier")).pinned
    assert describe(op("llvm.call", callee="@f", convergent="unit")).pinned
    plain = describe(op("llvm.call", callee="@f", TailCallKind="#llvm.tailcallkind<none>"))
    assert (plain.pinned, plain.callee, plain.effects) == (False, "@f", {"unknown"})


def test_freeze_is_not_copied_and_undef_is_no_constant():
    assert not describe(op("llvm.freeze", "i32", "i32")).copyable
    assert not describe(op("llvm.mlir.undef", "", "i32")).constant
    assert describe(op("llvm.mlir.poison", "", "i32")).constant


def test_symbols_are_read_from_each_op():
    for symbol in ("@a", "@b"):
        assert describe(op("func.call", callee=symbol)).callee == symbol
        get = op("memref.get_global", "", "memref<f32>")
        get.properties["name"] = symbol
        assert describe(get).global_symbol == symbol


@pytest.mark.parametrize(
    ("operands", "result", "in_bounds", "access"),
    [
        ("memref<8x8xf32> index index f32", "d1", "true", "load"),
        ("memref<8x8xf32> index index f32", "d1", "false", None),
        ("memref<8x8xf32> index index f32", "d0", "true", None),
        ("memref<8x8xf32> index index f32", "0", "true", None),
        ("memref<8x8xf32> index index f32 vector<4xi1>", "d1", "true", None),
        ("tensor<8x8xf32> index index f32", "d1", "true", None),
    ],
)
def test_a_transfer_moves_one_cell_only_if_it_is_whole(operands, result, in_bounds, access):
    properties = {
        "permutation_map": f"affine_map<(d0, d1) -> ({result})>",
        "in_bounds": f"[{in_bounds}]",
    }
    assert (
        describe(op("vector.transfer_read", operands, "vector<4xf32>", **properties)).access
        == access
    )


def test_the_bounds_of_an_affine_loop_are_affine_operands_and_its_iter_args_are_not():
    loop = op("affine.for", "index index index", "index", regions=[[]], **segments(1, 1, 1))
    assert describe(loop).affine_operands == (0, 1)


@pytest.mark.parametrize(
    ("name", "operands", "bounds"),
    [
        ("scf.if", "i1", [(0, 1), (0, 1)]),
        ("scf.index_switch", "index", [(0, 1)] * 3),
        ("scf.for", "index index index", [(0, None)]),
        ("scf.while", "", [(1, None), (0, None)]),
        ("scf.execute_region", "", [(1, 1)]),
    ],
)
def test_region_bounds(name, operands, bounds):
    facts = describe(op(name, operands, regions=[[]] * len(bounds)))
    assert facts.regions == tuple(RegionDescription(*each) for each in bounds)
    assert facts.returns == (name != "scf.while")


def test_a_region_whose_blocks_form_a_cycle_may_not_end():
    branch = op("cf.br")
    region_op = op("scf.execute_region", regions=[[branch]])
    second = Block(ops=[op("scf.yield")])
    region_op.regions[0].blocks.append(second)
    branch.successors = [second]
    assert describe(region_op).returns
    second.ops = [branch]
    assert not describe(region_op).returns


def test_elementwise_cost_grows_with_the_elements():
    for type, elements in (("f32", 1), ("vector<2x4xf32>", 8), ("tensor<?xf32>", DYNAMIC_SIZE)):
        assert describe(op("arith.addf", f"{type} {type}", type)).cost == 3 * elements
    assert describe(op("arith.select", "i1 memref<9xi8> memref<9xi8>", "memref<9xi8>")).cost == 1
    assert describe(op("tensor.empty", "", "tensor<999xf32>")).cost == 1


def test_a_matmul_costs_m_by_n_by_k_with_or_without_maps():
    unit = describe(matmul("tensor", 1, 1, 1)).cost
    indexing = maps("d0, d1, d2", "d0, d2", "d2, d1", "d0, d1")
    assert describe(matmul("tensor")).cost == unit * 2 * 3 * 5
    assert describe(matmul("memref", indexing_maps=indexing)).cost == unit * 2 * 3 * 5


def test_an_isolated_body_is_paid_for_in_each_iteration():
    def cost(*body):
        generic = op(
            "linalg.generic",
            "tensor<10xf32>",
            "tensor<10xf32>",
            regions=[body],
            indexing_maps=maps("d0", "d0"),
            **segments(0, 1),
        )
        return describe(generic).cost

    assert cost(op("arith.divf", "f32 f32", "f32")) - cost() == 10 * 15


def test_a_deep_nest_of_parallel_loops_has_a_finite_cost():
    nest = op("scf.parallel", regions=[[]])
    for _ in range(2000):
        nest = op("scf.parallel", regions=[[nest]])
    assert 1e15 < describe(nest).cost < float("inf")


def test_users_costs_replace_base_costs_before_scaling():
    dialects = pickle.loads(pickle.dumps(Dialects(costs={"arith.*": 7, "arith.addi": 2})))
    assert [dialects.base_cost(n) for n in ("arith.addi", "arith.muli", "scf.if")] == [2, 7, 2]
    vector = "vector<4xi8>"
    assert dialects.describe(op("arith.muli", f"{vector} {vector}", vector)).cost == 28
    assert Dialects(costs={"my.*": 9}).describe(op("my.op")).cost == 9
