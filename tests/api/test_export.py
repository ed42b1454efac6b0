"""`egsink egraph`."""

import json
import math
import re
from pathlib import Path

import pytest

import egsink
from api.programs import INVARIANT, LOAD_BEFORE_STORE, SINKABLE
from egsink._engine import Engine

TWO = SINKABLE + INVARIANT.replace("@f", "@g")


def test_json_is_closed_and_has_a_root_for_each_function(command):
    assert command("egraph", "-o", "g.json", text=TWO).code == 0
    graph = json.loads(Path("g.json").read_text())
    nodes = graph["nodes"]
    assert len(graph["root_eclasses"]) == 2
    assert {node["eclass"] for node in nodes.values()} >= set(graph["root_eclasses"])
    assert all(child in nodes for node in nodes.values() for child in node["children"])
    assert all(0 <= node["cost"] < math.inf for node in nodes.values())
    assert [node["line"] for node in nodes.values() if node["op"] == "arith.divui"] == [2, 2]


def test_a_choice_by_node_ids_is_printed(command):
    flags = ("--only", "sink", "--function", "f")
    graph = json.loads(command("egraph", *flags, text=TWO).out)
    assert len(graph["root_eclasses"]) == 1
    _, sunk = min((n["cost"], id) for id, n in graph["nodes"].items() if n["op"] == "arith.divui")
    for choice in ([sunk], {graph["nodes"][sunk]["eclass"]: sunk}):
        Path("choice.json").write_text(json.dumps(choice))
        out = command("egraph", *flags, "--choice", "choice.json", text=TWO).out
        assert out.index("scf.if") < out.index("arith.divui") < out.index("@g")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("[", "choice.json:1:2: error: not JSON"),
        ("7", "choice.json: error: expected a list"),
        ('["0.9"]', "choice.json: error: no node has the id '0.9'"),
        ('{"1": []}', "choice.json: error: class '1' has no node"),
    ],
)
def test_a_bad_choice_gets_a_message(command, choice, message):
    Path("choice.json").write_text(choice)
    code, out, err = command("egraph", "--only", "sink", "--choice", "choice.json", text=SINKABLE)
    assert (code, out) == (1, "")
    assert err.startswith(message)


def test_dot_quotes_names_and_defines_every_end_of_an_edge(command):
    text = SINKABLE.replace("  return", '  "a.say\\22hi\\22"(%r) : (i32) -> ()\n  return')
    command("egraph", "--only", "sink", "-o", "g.dot", text=text)
    dot = Path("g.dot").read_text()
    string = r'"(?:[^"\\\n]|\\.)*"'
    assert "say" in dot
    assert "say" not in re.sub(string, "", dot)
    defined = set(re.findall(rf"^ +({string}) \[label", dot, re.MULTILINE))
    edges = re.findall(rf"({string}) -> ({string})", dot)
    assert edges
    assert {end for edge in edges for end in edge} <= defined


def test_the_egg_file_builds_the_same_terms_alone(command):
    command("egraph", "-o", "g.egg", text=LOAD_BEFORE_STORE)
    sizes = dict(Engine().run(Path("g.egg").read_text())[-1].sizes)
    egraph = egsink.lower(egsink.parse(LOAD_BEFORE_STORE))
    egraph.run()
    assert sizes["In"] == len(egraph.query("(= v (In s x)) (= s (Scope parent id))"))
    assert sizes["Op"] == len(egraph.query("(= v (Op s (Kind n t f p x) anchor a b c))"))


def test_an_unknown_extension_and_an_empty_module_get_messages(command):
    assert command("egraph", "-o", "g.png", text=SINKABLE).code == 2
    assert command("egraph", text="") == (1, "", "in.mlir: error: no function has a body\n")
