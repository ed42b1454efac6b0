"""StableHLO in short, for tests that need no JAX. `@f` takes `%c`, `%n`, `%x` and `%y`."""

import re

from egsink._analysis.symbols import symbol_tables
from egsink._dataflow.kinds import Kinds
from egsink._dataflow.reading import read_graph
from egsink._dialects.registry import Dialects
from egsink._forms import body as body_of
from egsink._passes.callees import Callees
from egsink_mlir import parse
from optimizing import optimize, outlines, sorted_outline

TYPES = {"B": "tensor<i1>", "I": "tensor<i32>", "S": "tensor<f32>", "M": "tensor<256x256xf32>"}
TYPES |= {"MASK": "tensor<256x256xi1>"}
_MATMUL = "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
_SHORTHANDS = {
    r"(%\S+) = dot (%\S+)": (
        rf'\1 = "stablehlo.dot_general"(\2, \2) <{{dot_dimension_numbers = {_MATMUL}}}> '
        ": (M, M) -> M"
    ),
    r"(%\S+) = spread (%\S+) (\w+) (\w+)": (
        r'\1 = "stablehlo.broadcast_in_dim"(\2) <{broadcast_dimensions = array<i64>}> : (\3) -> \4'
    ),
    r"const (\S+) (\w+)": r'"stablehlo.constant"() <{value = dense<\1> : \2}> : () -> \2',
    r"(%\S+) = (LT|NE) (%\S+) (%\S+) (\w+)": (
        r'\1 = "stablehlo.compare"(\3, \4) '
        r"<{comparison_direction = #stablehlo<comparison_direction \2>}> : (\5, \5) -> B"
    ),
    r"= (?!call)(\w+)\(([^)]*)\)": r'= "stablehlo.\1"(\2)',
    r"yield (.*) : (.*)": r'"stablehlo.return"(\1) : (\2) -> ()',
}


def program(body, results="M", rest=""):
    text = f"func.func @f(%c: B, %n: I, %x: M, %y: M) -> ({results}) {{\n{body}\n}}\n{rest}"
    for pattern, replacement in _SHORTHANDS.items():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"\b[A-Z]+\b", lambda word: TYPES.get(word[0], word[0]), text)


def loop(test="%more = LT %i %bound I", body="%b = dot %a", bound="%bound = const 20 I"):
    return f"""
    %zero = const 0 I
    %one = const 1 I
    {bound}
    %w:2 = while(%zero, %x) ({{
    ^bb0(%i: I, %a: M):
      {test}
      yield %more : B
    }}, {{
    ^bb0(%i: I, %a: M):
      %j = add(%i, %one) : (I, I) -> I
      {body}
      yield %j, %b : I, M
    }}) : (I, M) -> (I, M)
    """


PICK = "\n%r = select(%c, {}, %y) : (B, M, M) -> M\nreturn %r : M"
CHOSEN_DOT = program("%a = dot %x" + PICK.format("%a"))
CHEAP = program("%a = add(%x, %x) : (M, M) -> M" + PICK.format("%a")).replace("256", "4")


def with_gain(body, value, type="M", rest=""):
    """Beside a select that clearly pays as a branch, so that the function is written anew."""
    dear = "".join(f"%dear{k + 1} = dot %dear{k}\n" for k in range(40))
    gain = f"""%dear0 = negate(%y) : (M) -> M
    {dear}%gain = select(%c, %dear40, %y) : (B, M, M) -> M"""
    return program(f"{body}\n{gain}\nreturn {value}, %gain : {type}, M", f"{type}, M", rest)


def outline(text, name="f"):
    """A new branch is a `case` on a converted flag, whose last arm is the one for true."""
    return outlines(text)[name].replace("dot_general", "dot")


def beside_gain(text, **options):
    """The outline of the result, without what `with_gain` added."""
    gain = "case{}{" + "dot " * 40 + "negate}"
    before, found, after = outline(optimize(text, **options).text).partition(gain)
    assert found
    return sorted_outline((before + after).replace("convert", "", 1))


def becomes(text, expected, **options):
    assert outline(optimize(text, **options).text) == sorted_outline(expected)


def stays(text, **options):
    assert optimize(text, **options).text == optimize(text, no_rules=True).text


def graph_of(text):
    """Of the first function, with its calls inlined."""
    dialects = Dialects()
    table = next(each for each in symbol_tables(parse(text), dialects) if each.functions)
    return read_graph(
        body_of(table.functions[0]), Kinds(dialects), Callees(table, dialects).inlined
    )
