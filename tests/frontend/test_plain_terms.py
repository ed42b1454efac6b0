"""What is read without the grammar comes out as the grammar would give it."""

import pytest
from hypothesis import given, settings, strategies

from egsink_mlir import _plain_terms
from egsink_mlir._terms import canonical


@pytest.mark.parametrize("kind", ["type", "attribute"])
@settings(max_examples=200, deadline=None, derandomize=True)
@given(data=strategies.data())
def test_a_plain_term_is_canonical(kind, data):
    pattern = _plain_terms.TYPE if kind == "type" else _plain_terms.ATTRIBUTE
    text = data.draw(strategies.from_regex(pattern, fullmatch=True))
    assert canonical(text, kind, str) == text
