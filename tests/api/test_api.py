"""Options, the stages, and what `import egsink` offers."""

import pickle
import subprocess
import sys
import weakref
from pathlib import Path
from xml.etree import ElementTree

import pytest

import egsink
from api.programs import INVARIANT, SINKABLE
from egsink import Options
from optimizing import ROOT


def test_importing_loads_no_optimizer_and_every_public_name_exists():
    script = (
        "import sys, egsink\n"
        "print([m for m in sys.modules if 'egglog' in m or m.startswith('egsink._lowering')])\n"
        "print(all(hasattr(egsink, name) for name in egsink.__all__), hasattr(egsink, 'nothing'))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout == "[]\nTrue False\n"


def test_options_take_one_name_for_many_and_compare_by_value():
    one = Options(only="sink", rules=Path("a.egg"), force="while-if-down")
    many = Options(only=iter(["sink"]), rules=[Path("a.egg")], force=["while-if-down"])
    assert one.only == ("sink",)
    assert one == many == pickle.loads(pickle.dumps(one))
    assert hash(one) == hash(many)


@pytest.mark.parametrize(
    "fields",
    [
        {"max_rows": 0},
        {"timeout": float("nan")},
        {"timeout": "1"},
        {"only": 3},
        {"disable": None},
        {"rules": [None]},
        {"extractor": len},
        {"cost_model": egsink.CostModel},
    ],
)
def test_a_bad_option_is_named(fields):
    with pytest.raises(egsink.Error, match=next(iter(fields))):
        Options(**fields)


@pytest.mark.parametrize("text", ["\ufeff" + SINKABLE, SINKABLE.replace("\n", "\r\n")])
def test_a_byte_order_mark_and_crlf_change_nothing(text):
    options = Options(only="sink", strict=True)
    expected = egsink.optimize(SINKABLE, options).text
    egraph = egsink.lower(egsink.parse(text), options)
    egraph.run()
    assert egsink.optimize(text, options).text == egraph.print(egraph.extract()) == expected


def test_arguments_of_the_wrong_type_are_errors_of_the_family():
    with pytest.raises(egsink.Error, match="not a bytes"):
        egsink.optimize(SINKABLE.encode())
    with pytest.raises(egsink.Error, match=r"egsink\.parse"):
        egsink.lower(SINKABLE)
    with pytest.raises(egsink.SourceError, match=r"a\.mlir:1:1"):
        egsink.parse("}", file="a.mlir")
    with pytest.raises(egsink.Error, match="no function named 'g'"):
        egsink.lower(egsink.parse(SINKABLE), Options(function="g"))


def test_steps_grow_the_graph_and_printing_leaves_the_module_alone():
    module = egsink.parse(INVARIANT + SINKABLE.replace("@f", "@g"))
    egraph = egsink.lower(module, Options(only=["hoist", "sink"]))
    unchanged, rows = egraph.print(egraph.extract()), egraph.rows
    assert egraph.step("early")
    assert egraph.rows > rows
    assert egraph.run() == "saturated"
    assert not egraph.step()
    assert egraph.matches["hoist-speculatable-op"] >= 2
    text = egraph.print(egraph.extract())
    assert text.index("arith.addi") < text.index("scf.for")
    assert text.index("scf.if") < text.index("arith.divui")
    assert egraph.print({}) == unchanged != text
    assert egsink.lower(module, Options(no_rules=True)).print({}) == unchanged
    with pytest.raises(egsink.Error, match="no phase is named 'late'"):
        egraph.run("late")


def test_an_egraph_is_freed_at_once_and_so_on_its_own_thread():
    egraph = egsink.lower(egsink.parse(SINKABLE), Options(only="sink"))
    egraph.print(egraph.extract())
    alive = weakref.ref(egraph)
    del egraph
    assert alive() is None


def test_a_run_says_which_limit_stopped_it():
    assert egsink.lower(egsink.parse(SINKABLE), Options(max_rows=1)).run() == "row limit"


def test_a_query_gives_the_classes_of_the_graph_and_explains_its_faults():
    egraph = egsink.lower(egsink.parse(SINKABLE), Options(only="sink"))
    (match,) = egraph.query("(= v (arith.divui x y :type width))")
    (node,) = egraph.graph().classes[match["v"]]
    assert (node.op, node.line, match["width"]) == ("arith.divui", 2, 32)
    assert node.children == (match["x"], match["y"])
    assert egraph.query("(bounds s lower upper)") == [{"lower": 0, "upper": 1}]
    faults = {
        "(= v (arith.divu x y))": "did you mean 'arith.divui'",
        "(bounds s)": "takes 3",
        "(> x 1)": "binds 'x'",
        "(bounds s a b": "never closed",
    }
    for query, cause in faults.items():
        with pytest.raises(egsink.Error, match=cause):
            egraph.query(query)


def test_the_stages_work_on_a_loop_that_could_carry_a_cell():
    egraph = egsink.lower(egsink.parse((ROOT / "tests/programs/placement/cells.mlir").read_text()))
    egraph.run()
    assert egraph.matches["carry-cell"]
    assert egraph.graph().is_legal(egraph.extract())


def test_a_notebook_draws_a_result_and_a_graph_with_names_as_text():
    text = 'func.func @"<b>"(%x: i8) -> i8 { %y = "my.<i>"(%x) : (i8) -> i8 return %y : i8 }'
    page = ElementTree.fromstring(f"<div>{egsink.optimize(text)._repr_html_()}</div>")
    assert "<b>" in page.find("table/tr/td").text
    assert page.findall("pre")[-1].text == egsink.optimize(text).text
    graph = egsink.lower(egsink.parse(text)).graph()
    labels = [
        each.text for each in ElementTree.fromstring(graph._repr_svg_()).findall(".//{*}text")
    ]
    assert labels == [node.op for nodes in graph.classes.values() for node in nodes]
