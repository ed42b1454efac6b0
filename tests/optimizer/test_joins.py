"""Rules that run as staged joins, in an engine that is used again, do just what they say."""

import random

import pytest

import egsink
from egsink._base.clock import Clock
from egsink._engine import Engine
from egsink._rulecheck.generation.generator import generate
from egsink._saturation.joins import HELPER
from egsink._saturation.live import Budget, LiveGraph
from egsink._saturation.saturate import keeping_rules, saturate
from optimizing import ROOT


def lowered(text):
    return egsink.lower(egsink.parse(text))


@pytest.mark.parametrize("name", ["lifted-sieve", "cfg-lexer", "structured-stencil-borders"])
def test_the_joins_fill_the_same_tables_as_the_rules_as_written(name):
    egraph = lowered((ROOT / f"benchmarks/programs/{name}.mlir").read_text())
    assert egraph.run() == "saturated"
    staged = dict(egraph._live().engine.sizes())
    written = dict(Engine().run(egraph.export("egg"))[-1].sizes)
    assert written["Via"]
    assert written == {name: staged[name] for name in written}


def test_an_egraph_does_not_depend_on_those_that_its_engine_held_before():
    starts = [lowered(generate(random.Random(seed)))._record() for seed in range(4)]
    book = starts[0].rulebook
    starts = [type(start)(start.facts, book, start.phases) for start in starts]
    with keeping_rules(Clock()):
        shared = [saturate(start, Budget(), Clock()) for start in starts]
    for start, (record, tables) in zip(starts, shared, strict=True):
        alone = LiveGraph(start)
        alone.run(Budget())
        assert [step.rows for step in record.steps] == [step.rows for step in alone.steps]
        assert tables.take("Op") == alone.tables().take("Op")


def chain(op, constants):
    lines = ["func.func @f(%x0: i32) -> i32 {"]
    for k, constant in enumerate(constants):
        lines += [
            f"%k{k} = arith.constant {constant} : i32",
            f"%x{k + 1} = {op} %x{k}, %k{k} : i32",
        ]
    return "\n".join([*lines, f"return %x{len(constants)} : i32", "}"])


@pytest.mark.parametrize("op", ["arith.addi", "arith.subi", "arith.xori", "arith.ori"])
def test_a_long_chain_of_constants_folds_within_the_row_limit(op):
    (report,) = egsink.optimize(chain(op, range(1, 601))).functions
    assert (report.stopped, report.size_after) == ("saturated", 1)


def test_constants_that_cancel_leave_no_op():
    (report,) = egsink.optimize(chain("arith.addi", [5, -5, 7, -3, -4])).functions
    assert report.size_after == 0


@pytest.mark.parametrize("timeout", [None, 100])
def test_the_time_of_a_slow_rule_is_reported_under_its_name(timeout):
    text = chain("arith.xori", range(1, 2001))
    result = egsink.optimize(text, egsink.Options(timeout=timeout))
    assert result.rule_seconds["xor-twice"] > 0
    assert not [name for name in result.rule_seconds if HELPER in name]
    assert not [stage for stage in result.seconds if "xor-twice" in stage]
