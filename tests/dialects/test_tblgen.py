"""Dialect files that are written from TableGen's records."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from dialects.making import op
from egsink._dialects.description import RegionDescription
from egsink._dialects.registry import Dialects
from egsink._dialects.tblgen import dialect_file
from egsink_mlir.errors import Error
from llvm_tools import tool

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
"""


@pytest.fixture(scope="module")
def describe(tmp_path_factory):
    tblgen = Path(tool("llvm-tblgen"))
    command = [tblgen, "--dump-json", "-I", tblgen.resolve().parents[1] / "include"]
    done = subprocess.run(command, input=DEFINITIONS, capture_output=True, text=True, check=True)
    path = tmp_path_factory.mktemp("tblgen") / "my.toml"
    path.write_text(dialect_file(done.stdout, "my.json"))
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


def test_the_output_is_sorted():
    empty = {"args": []}
    common = {"opDialect": {"def": "D"}, "regions": empty, "arguments": empty, "results": empty}
    records = {name: {"opName": name, **common} for name in "ba"}
    dump = json.dumps({"!instanceof": {"Op": ["b", "a"]}, "D": {"name": "my"}, **records})
    assert tomllib.loads(dialect_file(dump, "a.json"))["op"] == [{"names": ["my.a", "my.b"]}]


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
