"""Dialect files that are written from TableGen's records."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from dialects.making import op
from egsink._cli.main import main
from egsink._dialects.description import RegionDescription
from egsink._dialects.registry import Dialects
from egsink._dialects.tblgen import dialect_file
from egsink_mlir.errors import Error
from llvm_tools import tool
from optimizing import optimize

DEFINITIONS = """
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
def My : Dialect { let name = "my"; }
def Gpu : Dialect { let name = "gpu"; }
class WithRegion<string name, list<Trait> traits> : Op<My, name, traits> {
  let regions = (region AnyRegion:$body);
}
class WithOperand<string name, SideEffect effect, list<Trait> traits = []> : Op<My, name, traits> {
  let arguments = (ins Arg<AnyMemRef, "", [effect]>:$buffer);
}
def : Op<My, "divide", [Pure]>;
def : Op<My, "odd\\"name", [Pure]>;
def : Op<My, "constant", [ConstantLike, Pure]>;
def : Op<My, "yield", [Terminator, Pure, HasParent<"LoopOp">]>;
def : Op<My, "position", [Pure, HasParent<"LoopOp">]>;
def : Op<My, "silent">;
def : Op<My, "allocate", [MemoryEffects<[MemAlloc]>]>;
def : Op<My, "computed", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]>;
def : WithOperand<"load", MemRead>;
def : WithOperand<"store", MemWrite, [NoMemoryEffect]>;
def : WithOperand<"receive", MemRead<Resource<"Port">>>;
def : WithRegion<"loop", [RecursiveMemoryEffects]>;
def : WithRegion<"func", [FunctionOpInterface, IsolatedFromAbove]>;
def : Op<Gpu, "shuffle", [Pure]>;
def : Op<My, "scale", [Pure]> {
  let arguments = (ins AnyType:$input, I32Attr:$by, Arg<UnitAttr, "">:$clamp, I64Prop:$bias);
}
def : Op<My, "round", [Pure]> { let arguments = (ins OptionalAttr<I32Attr>:$roundingmode); }
def : Op<My, "peek", [MemoryEffects<[MemRead]>]> { let arguments = (ins UnitAttr:$volatile_); }
def Nvvm : Dialect { let name = "nvvm"; }
def : Op<Nvvm, "of.a.later.release", [Pure]>;
def Quiet : Dialect { let name = "quiet"; }
def : Op<Quiet, "silent">;
"""
UPSTREAM = {
    "Shard/IR/ShardOps": ("shard.all_reduce shard.update_halo", "shard.all_slice"),
    "MPI/IR/MPIOps": ("mpi.comm_split", ""),
    "Async/IR/AsyncOps": ("async.create_group async.execute", ""),
    "OpenMP/OpenMPOps": ("omp.wsloop", "omp.map.bounds"),
    "AMDGPU/IR/AMDGPU": ("amdgpu.dpp amdgpu.transpose_load", "amdgpu.raw_buffer_load"),
    "NVGPU/IR/NVGPUOps": ("nvgpu.mma.sync nvgpu.ldmatrix", "nvgpu.rcp"),
    "LLVMIR/NVVMOps": ("nvvm.read.ptx.sreg.smid", "nvvm.read.ptx.sreg.tid.x"),
    "LLVMIR/ROCDLOps": ("rocdl.cvt.scale.pk8.f16.fp4", "rocdl.cvt.scalef32.f32.fp8"),
    "XeGPU/IR/XeGPUOps": ("xegpu.dpas xegpu.atomic_rmw", "xegpu.create_nd_tdesc"),
    "SPIRV/IR/SPIRVOps": ("spirv.GroupFAdd spirv.KHR.CooperativeMatrixMulAdd", "spirv.FAdd"),
    "AMX/AMX": ("amx.tile_mulf", ""),
    "MLProgram/IR/MLProgramOps": ("ml_program.global_store_graph", "ml_program.global_load"),
}
"""For each .td file, some ops that must stay and some that may move."""


def dump(definitions):
    tblgen = Path(tool("llvm-tblgen"))
    command = [tblgen, "--dump-json", "-I", tblgen.resolve().parents[1] / "include"]
    done = subprocess.run(command, input=definitions, capture_output=True, text=True, check=True)
    return done.stdout


def upstream(file, folder):
    """The dialect file for one of MLIR's own dialects."""
    text, warnings = dialect_file(dump(f'include "mlir/Dialect/{file}.td"'), "upstream.json")
    assert warnings == []
    (path := folder / "upstream.toml").write_text(text)
    return path


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    path = tmp_path_factory.mktemp("tblgen") / "my.toml"
    path.write_text(dialect_file(dump(DEFINITIONS), "my.json").text)
    return Dialects([path]).describe


@pytest.mark.parametrize("name", ["my.divide", 'my.odd"name'])
def test_pure_gives_no_effects_but_not_speculation(describe, name):
    facts = describe(op(name, "tensor<8xi32>", "tensor<8xi32>"))
    assert (facts.effects, facts.copyable, facts.speculatable) == (set(), True, False)
    assert facts.cost == 8


@pytest.mark.parametrize(
    ("name", "effects"),
    [
        ("yield", set()),
        ("load", {"read"}),
        ("store", {"read", "write"}),
        *(
            (name, {"unknown"})
            for name in ("position", "silent", "allocate", "computed", "receive")
        ),
    ],
)
def test_effects_are_only_those_that_the_traits_promise(describe, name, effects):
    assert describe(op(f"my.{name}", "memref<f32>")).effects == effects


def test_regions_keep_unknown_bounds(describe):
    facts = describe(op("my.loop", regions=[[]]))
    assert (facts.effects, facts.returns) == (set(), False)
    assert facts.regions == (RegionDescription(isolated=True),)


def test_constants_and_functions_are_recognized(describe):
    assert describe(op("my.constant", "", "i32")).constant
    assert describe(op("my.func", regions=[[]])).function


def test_a_built_in_description_is_not_overridden(describe):
    assert describe(op("gpu.shuffle", "f32 i32 i32", "f32 i1")).pinned


def test_only_declared_properties_are_understood(describe):
    assert describe(op("my.scale", "i32", by="2 : i32", clamp="unit", bias="1")).described
    assert not describe(op("my.scale", "i32", input="2 : i32")).described
    assert not describe(op("my.divide", by="2 : i32")).described


def test_a_rounding_mode_is_not_understood(describe):
    assert describe(op("my.round")).described
    assert not describe(op("my.round", roundingmode="7 : i32")).described


def test_a_volatile_read_is_pinned(describe):
    assert not describe(op("my.peek")).pinned
    assert describe(op("my.peek", volatile_="unit")).pinned


@pytest.mark.parametrize("file", UPSTREAM)
def test_upstream_ops_whose_traits_promise_too_much_are_pinned(file, tmp_path):
    describe = Dialects([upstream(file, tmp_path)]).describe
    staying, moving = map(str.split, UPSTREAM[file])
    for name in staying:
        assert (describe(op(name)).pinned, describe(op(name)).effects) == (True, {"unknown"}), name
    for name in moving:
        assert not describe(op(name)).pinned and describe(op(name)).effects <= {"read"}, name


def test_a_cross_lane_op_stays_where_its_neighbour_sinks(tmp_path):
    text = """
func.func @f(%c: i1, %a: i32, %packed: vector<4xf8E4M3FNUZ>, %x: f32) -> (i32, f32) {
  %moved = "amdgpu.dpp"(%a, %a) <{kind = #amdgpu<dpp_perm row_mirror>}> : (i32, i32) -> i32
  %wide = "amdgpu.ext_packed_fp8"(%packed) <{index = 0 : i32}> : (vector<4xf8E4M3FNUZ>) -> f32
  %r:2 = scf.if %c -> (i32, f32) {
    scf.yield %moved, %wide : i32, f32
  } else {
    scf.yield %a, %x : i32, f32
  }
  return %r#0, %r#1 : i32, f32
}"""
    output = optimize(text, dialects=[upstream("AMDGPU/IR/AMDGPU", tmp_path)]).text
    assert output.index("amdgpu.dpp") < output.index("scf.if") < output.index("ext_packed_fp8")


def test_a_new_op_of_a_gpu_dialect_is_pinned_device_code(describe):
    facts = describe(op("nvvm.of.a.later.release"))
    assert facts.pinned and facts.device


def test_only_an_unchecked_dialect_with_movable_ops_gets_a_warning(tmp_path, capsys):
    (records := tmp_path / "my.json").write_text(dump(DEFINITIONS))
    assert main(["dialect", "from-tblgen", str(records)]) == 0
    output, errors = capsys.readouterr()
    (warning,) = errors.splitlines()
    assert "warning: the movable ops of 'my' were not checked" in warning
    assert "pinned = true" in warning
    assert tomllib.loads(output)["format"] == 3


def test_the_output_is_sorted():
    empty = {"args": []}
    common = {"opDialect": {"def": "D"}, "regions": empty, "arguments": empty, "results": empty}
    records = {name: {"opName": name, **common} for name in "ba"}
    dump = json.dumps({"!instanceof": {"Op": ["b", "a"]}, "D": {"name": "my"}, **records})
    assert tomllib.loads(dialect_file(dump, "a.json").text)["op"] == [{"names": ["my.a", "my.b"]}]


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        ('\ninclude "OpBase.td"', r"a\.json:2:1: error: not JSON"),
        ("[1]", "not TableGen's records"),
        ('{"!instanceof": {"Op": ["Absent"]}}', "not TableGen's records"),
        ('{"!instanceof": {"Op": []}}', "defines no ops"),
    ],
)
def test_other_input_is_refused(dump, cause):
    with pytest.raises(Error, match=cause):
        dialect_file(dump, "a.json")
