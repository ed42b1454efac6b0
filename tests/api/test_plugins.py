"""Cost models, move filters and extractors: they are obeyed, and cannot make a program wrong."""

import random
from dataclasses import dataclass, field

import pytest

import egsink
from api import programs
from optimizing import differences, optimize, outlines


@dataclass
class Costs:
    by_name: dict = field(default_factory=dict)

    def cost(self, op, default):
        return self.by_name.get(op.name, default)


@dataclass
class Forbid:
    name: str
    asked: set = field(default_factory=set)

    def may_move(self, op, destination):
        self.asked.add((op.name, destination.name))
        return op.name != self.name


@dataclass
class Choose:
    extract: object


CONSTANT_IF = programs.SINKABLE.replace("%q = arith.divui %a, %b : i32", "%t = arith.constant true")
CONSTANT_IF = CONSTANT_IF.replace("if %c", "if %t").replace(
    "scf.yield %q", "%q = arith.divui %a, %b : i32\nscf.yield %q"
)
EXPANDING = {"force": "expand-if-regions"}


@pytest.mark.parametrize(
    ("text", "options", "op", "destination"),
    [
        (programs.SINKABLE, {"only": "sink"}, "arith.divui", "scf.if"),
        (programs.INVARIANT, {"only": "hoist"}, "arith.muli", "func.func"),
        (programs.USED_IN_LOOP, {"only": "hoist"}, "scf.for", "scf.if"),
        (programs.WHILE_IF, {"only": "while-if"}, "arith.muli", "scf.while"),
        (programs.PARTLY_DEAD_STORE, {"only": "memory"}, "memref.store", "scf.if"),
        (programs.EFFECT_AFTER_IF, EXPANDING, "memref.store", "scf.if"),
        (
            programs.COSTLY_SELECT.replace("{op}", "math.exp"),
            {"only": "fold"},
            "math.exp",
            "scf.if",
        ),
        (CONSTANT_IF, {"only": "fold"}, "arith.divui", "func.func"),
    ],
    ids=["sink", "hoist", "unswitch", "while-if", "store", "expand", "select", "inline"],
)
def test_a_filter_stops_each_kind_of_motion(text, options, op, destination):
    def owners(text):
        return [
            owner.name
            for owner in egsink.parse(text).walk()
            for region in owner.regions
            for block in region.blocks
            for inner in block.ops
            if inner.name == op
        ]

    allowing, forbidding = Forbid(""), Forbid(op)
    assert owners(optimize(text, move_filter=allowing, **options).text) != owners(text)
    assert (op, destination) in allowing.asked
    assert owners(optimize(text, move_filter=forbidding, **options).text) == owners(text)


def test_a_free_op_is_not_worth_a_branch_and_a_dear_one_is():
    def branches(op, cost):
        text = programs.COSTLY_SELECT.replace("{op}", op)
        return "scf.if" in optimize(text, only="fold", cost_model=Costs({op: cost})).text

    assert not branches("math.exp", 0)
    assert branches("arith.negf", 100)


def test_every_part_of_the_cost_comes_from_the_model():
    @dataclass
    class Scaled:
        factor: float

        def cost(self, op, default):
            return self.factor * default

    free, single, double = (
        optimize(programs.INVARIANT, only=[], cost_model=Scaled(factor)).cost_before
        for factor in (0, 1, 2)
    )
    assert free < 1
    assert double - single == pytest.approx(single - free)


@pytest.mark.parametrize("cost", [-1, float("nan"), float("inf"), None, "1"])
def test_a_cost_that_is_no_cost_is_an_error(cost):
    with pytest.raises(egsink.Error, match=r"the cost model gave .* for 'arith\.divui'"):
        egsink.optimize(programs.SINKABLE, egsink.Options(cost_model=Costs({"arith.divui": cost})))


@pytest.mark.parametrize("role", ["cost_model", "move_filter", "extractor"])
def test_the_exception_of_a_plugin_reaches_the_caller(role):
    class Broken:
        def fail(self, *arguments):
            raise KeyError("mine")

        cost = may_move = extract = fail

    options = egsink.Options(only="sink", **{role: Broken()})
    with pytest.raises(KeyError, match="mine"):
        egsink.optimize(programs.SINKABLE, options)
    with pytest.raises(KeyError, match="mine"):
        egsink.lower(egsink.parse(programs.SINKABLE), options).extract()


def test_an_extractor_that_chooses_nothing_keeps_the_input():
    result = optimize(programs.SINKABLE, only="sink", extractor=Choose(lambda graph: {}))
    assert outlines(result.text) == outlines(programs.SINKABLE)


@pytest.mark.parametrize(
    ("choice", "cause"), [({"1": "2.0"}, "no node"), ({"1": 0}, "no node"), (["1.0"], "a list")]
)
def test_a_malformed_choice_is_an_error(choice, cause):
    with pytest.raises(egsink.ChoiceError, match=cause):
        optimize(programs.SINKABLE, only="sink", extractor=Choose(lambda graph: choice))


def test_any_choice_is_refused_or_correct_and_can_be_repaired():
    text = programs.EFFECT_AFTER_IF
    egraph = egsink.lower(egsink.parse(text), egsink.Options(**EXPANDING))
    egraph.run()
    graph, chance = egraph.graph(), random.Random(0)
    printed, refused = set(), []
    for _ in range(60):
        choice = {eclass: chance.choice(nodes).id for eclass, nodes in graph.classes.items()}
        if graph.is_legal(choice):
            assert egraph.print(graph.repair(choice)) == egraph.print(choice)
        else:
            refused.append(choice)
        printed.add(egraph.print(graph.repair(choice)))
    assert len(printed) > 1
    assert [found for output in printed for found in differences(text, output)] == []
    with pytest.raises(egsink.ChoiceError, match=r"line 1 is illegal: \w+"):
        egraph.print(refused[0])


def test_an_illegal_choice_is_an_error_even_without_strict():
    def illegal(graph):
        choices = ({c: node.id} for c, nodes in graph.classes.items() for node in nodes)
        return next(choice for choice in choices if not graph.is_legal(choice))

    options = egsink.Options(extractor=Choose(illegal), **EXPANDING)
    with pytest.raises(egsink.ChoiceError, match="is illegal"):
        egsink.optimize(programs.EFFECT_AFTER_IF, options)
