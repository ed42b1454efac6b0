"""Picks the programs for a rule of format 3 from those that its patterns stand for."""

from __future__ import annotations

import re
from collections import Counter
from itertools import islice

from egsink._dataflow.kinds import Kinds
from egsink._dialects.registry import Dialects
from egsink._format3.rules import TensorRule
from egsink._rulecheck.programs import Program
from egsink._rulecheck.staging.variety import Variety
from egsink._rulecheck.tensors.forcing import subjects_of
from egsink._rulecheck.tensors.patterns import pattern_of

STAGED_PROGRAMS = 60
"""So many that pass the guards are taken as they come, and as many more if their types are rare."""
TRIES_PER_STAGED_PROGRAM = 10
MAX_ATTEMPTS = 6000
"""The ops of a large pattern seldom fit together."""
RARE = 2
REFUSED_PROGRAMS = 20
"""They show that the guards, and not the programs, keep a variable at one value."""


def staged_programs(
    rule: TensorRule, dialects: Dialects, seed: int
) -> tuple[list[Program], str | None]:
    """Also the part of its patterns for which no program can be made, if there is one."""
    if rule.sinks:
        return [], None
    variety, kinds, seen = Variety(pattern_of(rule), seed), Kinds(dialects), Counter[object]()
    taken: list[Program] = []
    refused: list[Program] = []
    tries = STAGED_PROGRAMS * TRIES_PER_STAGED_PROGRAM
    for program, *_ in islice(variety.distinct_programs(MAX_ATTEMPTS), tries):
        if len(taken) == 2 * STAGED_PROGRAMS:
            break
        if len(taken) < STAGED_PROGRAMS or seen[_types(program)] < RARE:
            fires = any(subject.fires(rule) for subject in subjects_of([program], kinds))
            (taken if fires else refused).append(program)
            seen[_types(program)] += fires
    return [*taken, *refused[:REFUSED_PROGRAMS]], variety.lacking


def _types(program: Program) -> object:
    """Its elements, and whether some axis is long."""
    elements = dict.fromkeys(re.findall(r"[<x]([a-z]+\d+)>", program.text))
    return *elements, bool(re.search(r"[<x]\d{3,}x", program.text))
