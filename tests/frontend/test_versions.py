"""What comes back means to MLIR 19, and to MLIR 22, what the input meant to it."""

import pytest

from egsink_mlir import parse, print_module, verify

GENERIC = "--mlir-print-op-generic"
ARGUMENTS = "%m: memref<4xi32>, %t: tensor<4xf32>, %v: vector<4xi32>, %i: index, %x: i32, %d: f64"
ON_INTEGERS = ["addi", "andi", "assign", "maxs", "maxu", "mins", "minu", "muli", "ori"]


def function(body):
    return f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}\n"


def parallel(kind, header="(%j) = (0) to (4)"):
    return f'affine.parallel {header} reduce ("{kind}") -> i32 {{ affine.yield %x : i32 }}\n'


def switch(value, type):
    return f"""%flag = arith.index_cast %i : index to {type}
        "cf.switch"(%flag)[^next, ^next] <{{
          case_operand_segments = array<i32: 0>, case_values = dense<{value}> : vector<1x{type}>,
          operandSegmentSizes = array<i32: 1, 0, 0>}}> : ({type}) -> ()
        ^next:"""


IN_BOTH = {
    "atomic kinds": "\n".join(
        f"memref.atomic_rmw {kind} %x, %m[%i] : (i32, memref<4xi32>) -> i32" for kind in ON_INTEGERS
    ),
    "reductions": "".join(map(parallel, ["addi", "andi", "muli", "ori"])),
    "alignment": "memref.assume_alignment %m, 16 : memref<4xi32>",
    "condition": "affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {}",
    "later properties": """
        memref.load %m[%i] {alignment = 8} : memref<4xi32>
        vector.store %v, %m[%i] {alignment = 8} : memref<4xi32>, vector<4xi32>
        func.call @f(%m, %t, %v, %i, %x, %d) {no_inline}
          : (memref<4xi32>, tensor<4xf32>, vector<4xi32>, index, i32, f64) -> ()""",
    "least case": switch(-(2**63), "i64"),
    "wide case": switch(-1, "i128"),
}
WITH_TWO_GENERIC_FORMS = {
    "map": "linalg.map { arith.subf } ins(%t, %t : tensor<4xf32>, tensor<4xf32>)"
    " outs(%t : tensor<4xf32>)",
    "shuffle": "vector.shuffle %v, %v [0, 5] : vector<4xi32>, vector<4xi32>",
    "delinearize": "%r:2 = affine.delinearize_index %i into (%i, %i) : index, index",
}
ONLY_IN_19 = {
    "fill with a cast": "linalg.fill ins(%d : f64) outs(%t : tensor<4xf32>) -> tensor<4xf32>",
    "unsigned floats": """%a = tensor.empty() : tensor<1x4x1xf32>
        %b = tensor.empty() : tensor<1x1x1xf32>
        linalg.pooling_nwc_max_unsigned ins(%a, %t : tensor<1x4x1xf32>, tensor<4xf32>)
          outs(%b : tensor<1x1x1xf32>) -> tensor<1x1x1xf32>""",
    "winograd": """%a = tensor.empty() : tensor<2x3x3x5xf32>
        %b = tensor.empty() : tensor<6x6x5x2xf32>
        linalg.winograd_filter_transform m(4) r(3) ins(%a : tensor<2x3x3x5xf32>)
          outs(%b : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>""",
}
CASES = IN_BOTH | WITH_TWO_GENERIC_FORMS | ONLY_IN_19


def reprinted(text, generic=False):
    module = parse(text)
    verify(module, text=text)
    return print_module(module, generic=generic)


@pytest.mark.parametrize(
    ("name", "version"),
    [(name, 19) for name in CASES] + [(name, 22) for name in CASES if name not in ONLY_IN_19],
)
def test_each_form_comes_back_with_its_meaning(name, version, mlir_opt):
    custom = function(CASES[name])
    generic = mlir_opt(custom, GENERIC, version=version)
    outputs = [reprinted(custom), reprinted(generic), reprinted(generic, generic=True)]
    if version == 22 or name not in WITH_TWO_GENERIC_FORMS:
        outputs.append(reprinted(custom, generic=True))
    for output in outputs:
        assert mlir_opt(output, GENERIC, version=version) == generic


def test_numbers_stay_numbers_and_keywords_keywords_in_one_text():
    update = '"memref.atomic_rmw"(%x, %m, %i) <{kind = 2 : i64}>'
    printed = reprinted(
        function(f"""{update.replace("2", "0x2")} : (i32, memref<4xi32>, index) -> i32
            memref.atomic_rmw andi %x, %m[%i] : (i32, memref<4xi32>) -> i32""")
    )
    assert (printed.count(update), printed.count("memref.atomic_rmw andi")) == (1, 1)


@pytest.mark.parametrize("version", [19, 22])
@pytest.mark.parametrize(("first", "second"), [(0, 1), (1, 1)])
def test_a_keyword_outlasts_new_bounds(first, second, version, mlir_opt):
    pair = "%r:2 = affine.delinearize_index %i into (%i, %i) : index, index\n"
    module = parse(function(pair + parallel("muli", '(%j loc("j")) = (0) to (%i + %r)')))
    source, loop, _ = module.ops[0].regions[0].blocks[0].ops
    loop.operands = [source.results[first], source.results[second]]
    assert 'reduce ("muli")' in mlir_opt(print_module(module), version=version)
