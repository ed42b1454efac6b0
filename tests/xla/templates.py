"""The expressions that generated programs are made of, by the kind of value that they give.

XLA rounds differently when it fuses differently, so floats come in several kinds:

- `exact` ones are small whole numbers, which no order of evaluation rounds.
- `rough` ones are rounded. They decide no condition, and no op on them amplifies an error.
- `wild` ones are whole numbers, NaN or infinite. They are never multiplied by a flag, because XLA
  makes a select of such a product when it sees one.
- `loose` ones are rounded, of any size, NaN or infinite, as solutions and derivatives are.
- `extreme` ones, and `half` and `brain` ones of 16 bits, reach the ends of their range. They are
  only scaled by powers of two, which is exact until it overflows.

In a template, `{int}` is a value of the result's rank, `{int.}` a scalar, `{int:}` a vector and
`{int::}` a matrix. `T` is the result's kind, and `<a|b>` is one of `a` and `b`.
"""

import numpy as np

from xla.prelude import LANES, WIDE

DTYPES = {
    "bool": "bool_",
    "int": "int32",
    "uint": "uint32",
    "byte": "int8",
    "half": "float16",
    "brain": "bfloat16",
}
"""Any other kind is `float32`."""
CONSTANTS = {
    "bool": [True, False],
    "int": [0, 1, -1, 2, 7, -(2**31)],
    "uint": [0, 1, 3, 2**32 - 1],
    "byte": [0, 1, 100, 127, -128],
    "exact": [0.0, 1.0, -1.0, 3.0],
    "rough": [0.0, 1.0, 0.3],
    "wild": [0.0, 2.0, np.nan, np.inf, -np.inf],
    "loose": [0.0, 0.7, np.nan],
    "extreme": [0.0, 3e38, -1e30, 2.0**-100, np.inf],
    "half": [0.0, 100.0, 65504.0, -(2.0**-10), np.nan],
    "brain": [0.0, 257.0, -3e38, 2.0**-100],
}

_ON_INTEGERS = ["{T} <+|-|*|&|^> {T}"] * 4 + [
    "{T} | {T}",
    "~{T}",
    # XLA makes 1 of x / x only where it sees both, and -1 of 0 / 0 elsewhere.
    "lax.<div|rem>({T}, ~{T})",
    "{T} >> 2",
    "jnp.maximum({T}, {T})",
]
_UNROUNDED = ["-{T}", "jnp.abs({T})", "jnp.<maximum|minimum>({T}, {T})"]


def _converted(dtype, *kinds):
    return [f"{{{kind}}}.astype({dtype})" for kind in kinds]


ELEMENTWISE = {
    "bool": [
        *(
            f"jnp.<less|greater_equal|not_equal>({{{k}}}, {{{k}}})"
            for k in ("int", "exact", "wild") * 2
        ),
        "jnp.greater({uint}, {uint})",
        "{int} == 1",
        "jnp.greater({int}, 0)",
        "({uint} & 1) == 0",
        "jnp.<isnan|isfinite>({wild})",
        "{int}.astype(bool_)",
        "~{bool}",
        "jnp.logical_<and|or|xor>({bool}, {bool})",
        "jnp.logical_<and|or>({bool}, {bool})",
    ],
    "int": [*_ON_INTEGERS, *_converted("int32", "bool", "uint", "exact", "byte")],
    "uint": [*_ON_INTEGERS, *_converted("uint32", "int", "bool", "byte")],
    "byte": [*_ON_INTEGERS, *_converted("int8", "int", "uint", "exact", "bool")],
    "exact": [
        *["jnp.clip({exact} <+|-|*> {exact}, -9, 9)"] * 3,
        "-{exact}",
        "({int} & 7).astype(float32)",
        "{bool}.astype(float32)",
    ],
    "rough": [
        "jnp.tanh({rough})",
        "jnp.sin({exact})",
        "jnp.cos({rough})",
        "({rough} + {rough}) / 2",
        "{rough} * jnp.sin({exact})",
        "lax.erf({rough} / 2)",
        "lax.lgamma(jnp.abs({exact}) + 1) / 16",
        "(lambda x: jnp.where(jnp.greater(x, 0), jnp.log(jnp.maximum(x, 1)) / 3, 0))({exact})",
    ],
    "wild": [*_UNROUNDED, "{wild} + {exact}", "(lambda x: x - x)({wild})", "{wild} * 0.0"],
    "loose": [*_UNROUNDED, "{loose} / 2 + {rough}"],
    "extreme": [
        *_UNROUNDED,
        *_converted("float32", "half", "brain", "wild", "int"),
        "repeated(lambda x: x * 2.0**<100|-100>, {extreme}, <2|3>)",
        "repeated(lambda x: x <+|-> 2.0**127, {extreme}, 2)",
    ],
    "half": [
        *_UNROUNDED,
        *_converted("float16", "extreme", "brain", "int", "wild"),
        "repeated(lambda x: x * 2.0**<8|-8>, {half}, <2|3|4>)",
    ],
    "brain": [*_UNROUNDED, *_converted("bfloat16", "extreme", "half", "int", "byte")],
    "key": ["random.fold_in({key.}, {uint.})", "random.split({key.})[1]"],
}

_COSTLY = f"jnp.tanh(wide @ (wide * {{rough.}}) / {WIDE})"
_MODE = "mode=<'clip'|'drop'|None>"
_TAKE = "mode=<'clip'|'fill'>, fill_value=0"
_WINDOWS = "<2|3>, <1|2>, <'SAME'|'VALID'>"
_CONVOLUTION = "<1, 1|1, 4|3, 1|3, 2>, <2|3>, <1|1|2>, <'SAME'|'VALID'>, <1|1|2>"
_PRODUCT = "(spread({exact::}, 24, 40) @ spread({exact::}, 40, 24))"
_SIZES = (2, 3, LANES)

TOPICS = {
    "costly": {
        "rough.": [f"{_COSTLY}.mean()"],
        "rough:": [f"{_COSTLY}.mean(0)[:{LANES}]"],
        "rough::": [f"{_COSTLY}[:{LANES}, -{LANES}:]"],
    },
    "broadcasts": {
        "T:": [f"jnp.full({LANES}, {{T.}})"],
        "T::": [
            f"jnp.broadcast_to(<{{T.}}|{{T:}}|{{T:}}[:, None]>, ({LANES}, {LANES}))",
            "{T::}.T",
        ],
        **{
            f"{kind}::": [
                f"jnp.broadcast_to({{{source}:}}, ({LANES}, {LANES})).astype({through})"
                f".astype({DTYPES.get(kind, 'float32')})"
                for source, through in routes
            ]
            for kind, routes in {
                "int": [("int", "int8"), ("uint", "bool_"), ("byte", "uint32")],
                "extreme": [("extreme", "bfloat16"), ("extreme", "float16"), ("int", "float16")],
                "half": [("half", "bfloat16"), ("byte", "float32")],
            }.items()
        },
    },
    "indexing": {
        "T.": [
            "lax.dynamic_index_in_dim({T:}, {int.}, keepdims=False)",
            "{T:}[2]",
            "(lambda i: {T:}.at[i].set({T.})[<i|i|{int.}>])({int.})",
        ],
        "T:": [
            "lax.dynamic_update_slice({T:}, {T.}[None], [{int.}])",
            f"lax.dynamic_slice(jnp.concatenate([{{T:}}, {{T:}}]), [{{int.}}], [{LANES}])",
            f"{{T:}}.at[{{int.}}].set({{T.}}, {_MODE})",
            f"{{T:}}.at[{{int:}}].get({_TAKE})",
            f"jnp.take_along_axis({{T::}}, {{int:}}[:, None], 1, {_TAKE})[:, 0]",
            "(lambda i: lax.dynamic_update_index_in_dim({T::}, {T:}, i, 0)[<i|{int.}>])({int.})",
            f"(lambda x: jnp.where({{bool.}}, x.at[{{int.}}].set({{T.}}, {_MODE}), x))({{T:}})",
        ],
        "T::": [
            "lax.dynamic_update_slice({T::}, {T::}[:2, 1:], [{int.}, {int.}])",
            f"{{T::}}.at[{{int:}}].get({_TAKE})",
            "(lambda x: jnp.where({bool:}[:, None], "
            f"x.at[jnp.arange({LANES}), {{int:}}].set({{T:}}, {_MODE}), x))({{T::}})",
        ],
        "int:": [f"{{int:}}.at[{{int:}}].<add|max|mul>({{int:}}, {_MODE})"],
        "exact::": [f"small({{exact::}}.at[{{int:}}].add({{exact::}}, {_MODE}))"],
    },
    "updates": {
        "T::": [
            f"masked({{bool:}}, lambda x, i, u: x.at[i].set(u, {_MODE}), "
            "{T::}, {int:}, {T:})",
            "jax.vmap(lambda on, x, i, u: jnp.where(on, x, x.at[i].set(u)))"
            "({bool:}, {T::}, {int:}, {T:})",
            "masked({bool:}, lambda x, u: lax.dynamic_update_slice(x, u[None], "
            "[{int.}]), {T::}, {T:})",
            "padded((lambda i: lax.dynamic_slice(lax.dynamic_update_slice({T::}, {T::}[:2], i), i, "
            f"(<2|2|1>, {LANES})))([{{int.}}, {{int.}}]))",
            f"{{T:}}.at[{{int::}}].get({_TAKE})",
            f"jnp.take_along_axis({{T::}}, {{int::}}, <0|1>, {_TAKE})",
        ],
        "int::": ["masked({bool:}, lambda x, i: x.at[i].<add|min>(5), {int::}, {int::})"],
        "exact::": [
            "small(jax.vmap(lambda on, x: lax.cond(on, lambda w: <x @ w|w @ x|x @ w.T>, "
            "lambda w: x, {exact::}))({bool:}, {exact::}))"
        ],
    },
    "reductions": {
        "bool.": ["{bool:}.<any|all>()"],
        "bool:": ["{bool::}.<any|all>(<0|1>)"],
        "int.": ["{int:}.sum()", "jnp.<argmax|argmin>(<{exact:}|{wild:}>)"],
        "int:": [
            "jnp.<cumsum|sort>({int:})",
            "jnp.<argmax|argmin>(<{exact::}|{wild::}|{bool::}>, <0|1>)",
            "jnp.argsort(<{wild:}|{int:}|{uint:}|{bool:}>)",
            "jnp.argsort({wild::}, 0)[<0|1|-1>]",
            "jnp.<argmax|argmin>(spread({wild::}, 40, 4), 0)",
        ],
        "int::": [
            f"spread({{int::}}, {LANES}, {LANES}, <48|64>).<sum|max>(2)",
            "folded(lax.<cumsum|cummax>(spread({int::}, 20, 18), <0|1>))",
        ],
        "wild::": ["lax.<cumsum|cummax>(spread({wild::}, 20, 18), <0|1>)[2::5, 1::5]"],
        "uint.": ["{uint:}.max()"],
        "byte:": ["{byte::}.<sum|prod>(<0|1>, dtype=int8)"],
        "exact.": ["{exact:}.min()"],
        "exact:": ["small({exact::}.<sum|prod|max>(<0|1>))"],
        "wild:": [
            "{wild::}.<sum|max|min>(<0|1>)",
            "jnp.<cumsum|sort>({wild:})",
            "jnp.sort({wild::}, 0)[::-1][1]",
        ],
        "rough.": ["{rough:}.mean()"],
        "rough::": ["jax.nn.softmax(<{rough::}|{exact::}>, <0|1>)"],
    },
    "products": {
        "exact.": ["small({exact:} @ {exact:})"],
        "exact:": [
            "small(jnp.outer({exact:}, {exact:}) @ {exact:})",
            f"jax.nn.one_hot({{int:}}, {LANES}) @ {{exact:}}",
        ],
        "exact::": [
            "small({exact::} @ {exact::}<|.T>)",
            "small(folded(in_loop(lambda x: spread(x, 20, 24) @ spread(x.T, 24, 18), {exact::})))",
            "small(folded({exact::}[{int::}] @ {exact::}))",
            "small({exact::}[:, :2] @ {exact::}[1:3] @ {exact::})",
            "small(folded(spread({exact::}, 9, 3, 2) @ spread({exact::}, 9, 2, 3)))",
        ],
        "wild:": [f"jax.nn.one_hot({{int:}}, {LANES}) @ {{wild:}}", "{wild::} @ {exact:}"],
        "int::": [
            "lax.dot({byte::}, {byte::}, preferred_element_type=int32)",
            "{int::} @ {int::} @ {int::}",
            f"jax.nn.one_hot({{int:}}, {LANES}, dtype=int32) @ {{int::}}",
            "folded(spread({int::}, 24, 2) @ spread({int::}, 2, 24) @ spread({int::}, 24, 2))",
        ],
        "rough::": [f"{{rough::}} @ {{rough::}} / {LANES}"],
    },
    "slices": {
        "T:": [
            "jnp.diagonal({T::})",
            "jnp.concatenate([{T:}, {T:}, {T:}])[<0:4|2:6|4:8|1::3|7:3:-1>]",
            "jnp.pad({T:}, (3, 2))[<0:4|3:7|2:9:2|5:>]",
            "lax.pad({T:}, {T.}, [(-1, 3, 1)])[<1:5|0:7:2|5:>]",
            "jnp.concatenate([{T:}, {T:}])[{int:}]",
            "jnp.roll({T:}, <1|{int.}>)",
        ],
        "exact:": [
            f"small(<jnp.diagonal|(lambda x: x[-1])|(lambda x: x[:, 3])>({_PRODUCT})[::6])",
            f"small({_PRODUCT}[{{int.}}, 2:6])",
            f"small(jnp.diagonal({_PRODUCT})[::6])",
            f"small(lax.dynamic_slice({_PRODUCT}<|.T>, [{{int.}}, {{int.}}], [1, {LANES}])[0])",
            f"small({_PRODUCT}[{{int:}}, {{int:}}])",
        ],
        "exact::": [
            f"small({_PRODUCT}[<:4|1::6|{{int:}}>, <-4:|::6>])",
            f"small(folded(<|jnp.abs>({_PRODUCT}).at[{{int:}}].get({_TAKE})))",
        ],
        "exact.": [f"small(jnp.trace({_PRODUCT}))"],
        "rough:": [f"jnp.<tanh|sin>(wide * {{rough.}})[<5|{{int.}}>, <:{LANES}|{{int:}}>]"],
    },
    "factorizations": {
        "loose:": [
            *(
                f"padded(jnp.linalg.solve(regular({{exact::}}, {n})<|[::-1]>, {{exact:}}[:{n}]))"
                for n in _SIZES
            ),
            f"jnp.linalg.solve(jnp.where({{bool:}}<|[:, None]>, regular({{exact::}}, {LANES}), 0), "
            "{exact:})",
            "solve_triangular(triangular({exact::}, {bool:}), {exact:}, lower=True, trans=<0|1>)",
            f"cho_solve(cho_factor(symmetric({{exact::}}, {{bool:}}, {LANES})), {{exact:}})",
        ],
        "loose::": [
            *(
                f"padded(jnp.linalg.cholesky(symmetric({{exact::}}, {{bool:}}, {n})))"
                for n in _SIZES
            ),
            *(f"padded(jnp.linalg.inv(regular({{exact::}}, {n})<|[::-1]>))" for n in _SIZES),
            "folded(jnp.linalg.inv(regular(spread({exact::}, 40, 3, 3), 3)))",
            "solve_triangular(triangular({exact::}, {bool:}).T, {exact::}, unit_diagonal=False)",
            "jnp.linalg.inv(triangular({exact::}, {bool:}))",
        ],
        "loose.": [f"jnp.linalg.slogdet(regular({{exact::}}, {LANES}))[1]"],
    },
    "convolutions": {
        "exact::": [
            f"small(folded(convolved({{exact::}}, {{exact::}}, {_CONVOLUTION})))",
            f"small(folded(pooled({{exact::}}, lax.<max|min|add>, {_WINDOWS})))",
            "small(pulled_back(lambda x: pooled(x, lax.max, <2, 2|3, 3>, 'VALID'), "
            "{exact::}, {exact::}))",
            "small(folded(in_loop(lambda x: lax.conv(spread(x, 2, 3, 6, 6), "
            "spread(x.T, 2, 3, 3, 3), (1, 1), 'SAME'), {exact::})))",
            f"small(pulled_back(lambda x: pooled(x, lax.<max|add>, {_WINDOWS}), "
            "{exact::}, {exact::}))",
            f"small(pulled_back(lambda x: convolved(<x, {{exact::}}|{{exact::}}, x>, "
            f"{_CONVOLUTION}), {{exact::}}, {{exact::}}))",
        ],
        "wild::": [
            f"convolved({{wild::}}, {{exact::}}, {_CONVOLUTION})[1, :4, :4, 0]",
            f"pooled({{wild::}}, lax.<max|min>, {_WINDOWS})[1, :4, :4, 2]",
        ],
    },
    "random": {
        "bool.": ["random.bernoulli({key.})"],
        "uint.": ["random.bits({key.})"],
        "uint:": [f"random.bits({{key.}}, ({LANES},))"],
        "int:": [
            f"random.randint({{key.}}, ({LANES},), -2, 7)",
            "random.permutation({key.}, {int:})",
        ],
        "rough:": [f"random.uniform({{key.}}, ({LANES},))"],
        "rough::": [f"jnp.tanh(random.normal({{key.}}, ({LANES},)) + {{rough::}})"],
    },
}
"""For each, templates by the kind and rank of their result."""

DISGUISES = [
    "{}",
    "{}",
    "~{}",
    "{}.astype(int32)",
    "{}.astype(float32) > 0",
    "jax.jit(jnp.logical_not)({})",
]
"""Of the condition of a select."""
