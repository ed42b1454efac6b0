"""A built-in rule is compiled only for a program that has its ops."""

import pytest

from egsink._format3.files import built_in_rules
from egsink._rulebook.rulebook import TENSOR_FAMILIES


@pytest.mark.parametrize("family", TENSOR_FAMILIES)
def test_what_a_rule_says_of_itself_ahead_of_that_is_true(family):
    rules = built_in_rules.__wrapped__(family)
    ahead = [(rule.needs, rule.sinks) for rule in rules]
    assert not any("guards" in vars(rule) for rule in rules if not rule.sinks)
    assert all(rule.width or rule.sinks for rule in rules)
    assert [(rule.needs, rule.sinks) for rule in rules] == ahead
