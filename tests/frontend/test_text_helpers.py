"""The helpers that read canonical types and attributes."""

import math

import pytest

from egsink_mlir import attributes, types


@pytest.mark.parametrize(
    ("helper", "text", "expected"),
    [
        (attributes.integer, "-5 : i32", -5),
        (attributes.integer, "true", 1),
        (attributes.integer, "7", 7),
        (attributes.integer, "0x7F800000 : f32", None),
        (attributes.floating, "1.000000e-01 : f32", 0.10000000149011612),
        (attributes.floating, "0xFF80 : bf16", -math.inf),
        (attributes.floating, "1.00390625 : bf16", 1.0),
        (attributes.floating, "1.003906251 : bf16", 1.0078125),
        (attributes.floating, "1 : i32", None),
        (attributes.string, '"a\\0A\\\\\\C3\\A9"', "a\n\\é"),
        (attributes.string, "@a", None),
        (attributes.dense_array, "array<i32: 1, -2>", [1, -2]),
        (attributes.dense_array, "array<i64>", []),
        (attributes.dense_array, "array<f32: 1.0>", None),
        (attributes.dense_elements, "dense<[[1, 2], [255, 4]]> : tensor<2x2xi8>", [1, 2, -1, 4]),
        (attributes.dense_elements, "dense<2.500000e+00> : vector<4xf32>", [2.5]),
        (attributes.dense_elements, 'dense<"0x0000803F000000C0"> : tensor<2xf32>', [1.0, -2.0]),
        (attributes.dense_elements, 'dense<"0x05"> : tensor<3xi1>', [1, 0, 1]),
        (attributes.dense_elements, "dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>", None),
        (attributes.type_of, "dense<[1, 2]> : tensor<2xi8>", "tensor<2xi8>"),
        (attributes.type_of, '"a : b"', None),
        (types.integer_width, "index", 64),
        (types.integer_width, "ui8", None),
        (types.is_float, "f8E4M3FN", True),
        (types.is_float, "tensor<f32>", False),
        (types.shaped, "tensor<*xf32>", ("tensor", None, "f32", None, None)),
        (types.shaped, "vector<2x[4]xindex>", ("vector", (2, None), "index", None, None)),
        (types.shaped, "memref<!a.b<1, 2>, 3>", ("memref", (), "!a.b<1, 2>", None, "3")),
        (
            types.shaped,
            "memref<?xi8, strided<[2]>>",
            ("memref", (None,), "i8", "strided<[2]>", None),
        ),
        (types.function, "(i1, (i8) -> i8) -> ()", (("i1", "(i8) -> i8"), ())),
        (types.function, "() -> ((i8) -> i8)", ((), ("(i8) -> i8",))),
    ],
)
def test_values(helper, text, expected):
    assert helper(text) == expected


@pytest.mark.parametrize("text", ["", "(", "memref<(>", "dense<", '"', "unit", "array<i8: ,>"])
def test_every_helper_is_total(text):
    helpers = [getattr(module, name) for module in (attributes, types) for name in module.__all__]
    others = (types.Shaped, types.function_text, attributes.closing)
    assert not any(helper(text) for helper in helpers if helper not in others)
