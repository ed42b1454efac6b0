"""A built-in rule is compiled only for a program that has its ops."""

import pytest

from egsink._format3.files import built_in_rules, rules_on_demand
from egsink._rulebook.rulebook import TENSOR_FAMILIES


@pytest.mark.parametrize("family", TENSOR_FAMILIES)
def test_what_a_rule_says_of_itself_ahead_of_that_is_true(family):
    rules = rules_on_demand.__wrapped__(family)
    assert [(r.ops, r.sinks) for r in rules] == [(r.ops, r.sinks) for r in built_in_rules(family)]
    assert not any("guards" in vars(rule) for rule in rules if not rule.sinks)
    assert [rule.query for rule in rules] == [rule.query for rule in built_in_rules(family)]
