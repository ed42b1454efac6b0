"""`egsink explain` on StableHLO."""

import json
from pathlib import Path

import pytest

import egsink
from api import programs
from api.pages import Page

X, W, MASK, LANES = (f"tensor<{t}>" for t in ("64x256xf32", "256x256xf32", "64x256xi1", "64xi1"))
DOT = "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
WALK = f"""func.func @main(%m: {LANES}, %x: {X}, %w: {W}) -> {X} {{
  %p = "stablehlo.dot_general"(%x, %w) <{{dot_dimension_numbers = {DOT}}}> : ({X}, {W}) -> {X} loc(#a)
  %t = "stablehlo.tanh"(%p) : ({X}) -> {X} loc(#a)
  %r = func.call @where(%m, %t, %x) : ({LANES}, {X}, {X}) -> {X} loc(#b)
  return %r : {X}
}}
func.func private @where(%m: {LANES}, %a: {X}, %b: {X}) -> {X} {{
  %all = "stablehlo.broadcast_in_dim"(%m) <{{broadcast_dimensions = array<i64: 0>}}> : ({LANES}) -> {MASK}
  %r = "stablehlo.select"(%all, %a, %b) : ({MASK}, {X}, {X}) -> {X} loc("select_n")
  return %r : {X}
}}
#a = loc("tanh"("walk.py":1:0))
#b = loc("where"(callsite("walk.py":2:0 at "outer.py":7:0)))
"""  # noqa: E501
PRODUCT, CALL, SELECT = 2, 4, 9
MARKUP = "<b>$file</b></script>"
PYTHON = f"fresh = tanh(x @ w)\nx = where(m, fresh, x)  # {MARKUP}\n\n\n\nfar = 'away'\n"


@pytest.fixture
def explain(command):
    Path("walk.py").write_text(PYTHON)

    def run(*flags, text=WALK):
        code, out, err = command("explain", *flags, text=text)
        assert (code, err) == (0, "")
        return {f["name"]: f for f in json.loads(out)["functions"]} if "--json" in flags else out

    return run


def page_of(explain, text):
    explain("--html", "out.html", text=text)
    return Page(Path("out.html").read_text(encoding="utf-8"))


def test_the_changes_costs_and_output_are_those_of_opt(explain):
    result, functions = egsink.optimize(WALK), explain("--json")
    main, (change,) = functions["@main"], functions["@where"]["changes"]
    assert main["cost_after"] == result.cost_after < result.cost_before == main["cost_before"]
    assert (main["optimizer"], main["inlined"]) == ("tensor", False)
    assert functions["@where"]["inlined"]
    assert (change["line"], change["rule"], change["refused"]) == (SELECT, "guard-lanes", None)
    assert change["saved"] == result.changes[0].saving
    assert change["source"] == {"file": "walk.py", "line": 2, "text": PYTHON.split("\n")[1]}
    assert "select at walk.py:2 runs" in change["text"]
    output = result.text.split("\n")
    assert any("stablehlo.case" in output[line - 1] for line in change["output_lines"])


def test_a_refused_chance_says_why(explain):
    out = explain("--no-new-branches")
    assert "refused: the work for the select at walk.py:2" in out
    assert "but new branches are off" in out


def test_a_line_has_its_own_changes_and_a_call_those_of_its_callee(explain):
    assert "guard-lanes" in explain("--line", str(SELECT))
    assert "guard-lanes" in explain("--line", str(CALL))
    out = explain("--line", str(PRODUCT))
    assert "guard-lanes" not in out
    assert "no change starts here" in out
    assert "comes from walk.py:1" in out
    assert [f["changes"] for f in explain("--json", "--line", str(PRODUCT)).values()] == [[]]


@pytest.mark.parametrize(
    "flags", [["--line", "6"], ["--function", "g"], ["--function", "where", "--line", "2"]]
)
def test_what_is_not_there_is_an_error(command, flags):
    code, out, err = command("explain", *flags, text=WALK)
    assert (code, out) == (1, "")
    assert "error: no " in err


def test_each_function_of_a_mixed_module_is_explained_by_its_own_optimizer(explain):
    functions = explain("--json", "--html", "out.html", text=WALK + programs.SINKABLE)
    assert [f["optimizer"] for f in functions.values()] == ["tensor", "tensor", "core"]
    assert any(op["fate"] == "moved" for op in functions["@f"]["ops"])
    assert functions["@where"]["changes"]
    assert [*explain("--json", "--function", "f", text=WALK + programs.SINKABLE)] == ["@f"]


def test_the_page_links_python_input_and_output_and_keeps_text_as_text(explain):
    page = page_of(explain, WALK.replace("@main", f'@"{MARKUP}"'))
    assert f"x = where(m, fresh, x)  # {MARKUP}" in page.text
    assert "'away'" not in page.text
    assert "b" not in [tag for tag, _ in page.tags]
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    (item,) = (attributes for tag, attributes in page.tags if tag == "li")
    assert item["data-in"] == str(SELECT)
    linked = [a.get("data-in") for _, a in page.tags if a.get("data-py") == item["data-py"]]
    assert {None, str(CALL), str(SELECT)} <= set(linked)


@pytest.mark.parametrize(
    "name", ["missing.py", "notes.txt", "folder.py", "binary.py", r"\00\FF.py"]
)
def test_only_readable_python_files_are_shown(explain, name):
    Path("notes.txt").write_text(PYTHON)
    Path("binary.py").write_bytes(PYTHON.encode() + b"\xff")
    Path("folder.py").mkdir()
    page = page_of(explain, WALK.replace("walk.py", name))
    assert "guard-lanes" in page.text
    assert "fresh = tanh" not in page.text


def test_a_line_of_the_core_has_its_python_too(explain):
    text = programs.SINKABLE.replace("%b : i32", '%b : i32 loc("walk.py":1:0)', 1)
    assert "walk.py:1: fresh = tanh(x @ w)" in page_of(explain, text).text
