"""No hint carries legality: with every hint offered everywhere, programs stay correct."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import chaos
from chaos import hints_everywhere
from egsink._rulebook.rulebook import Rulebook
from egsink._rulecheck.generation.generator import generate
from egsink._rulecheck.programs import DIALECT, corpus
from optimizing import differences, optimize, optimize_at_random

SHARES = 4


def faults(programs, seed, rounds):
    text = "".join(f"module {{\n{program}}}\n" for program in programs)
    result = optimize_at_random(text, seed, hints_everywhere(seed), rounds, dialects=DIALECT)
    return differences(text, result.text, [DIALECT])


@pytest.mark.parametrize("share", range(SHARES))
def test_the_programs_that_tempt_each_guard_stay_correct(share):
    assert faults([program.text for program in corpus()[share::SHARES]], share, 1) == []


@given(seed=st.integers(0, 2**32))
def test_generated_programs_stay_correct(seed):
    choices = random.Random(seed)
    assert faults([generate(choices) for _ in range(4)], seed, 3) == []


def test_every_hint_that_a_rule_reads_is_offered():
    declared = {name for name in Rulebook.load().declarations if name.startswith("try-")}
    with open(chaos.__file__, encoding="utf-8") as source:
        assert set(re.findall(r'"(try-[a-z-]+)":', source.read())) == declared


def test_chaos_makes_rules_fire_where_no_hint_would():
    text = """
    func.func @f(%a: i32, %c: i1) -> i32 {
      scf.if %c { vector.print %a : i32 }
      %r = arith.muli %a, %a : i32
      return %r : i32
    }"""
    assert not optimize(text).matches["expand-following-op"]
    assert optimize_at_random(text, 0, hints_everywhere(0)).matches["expand-following-op"]
