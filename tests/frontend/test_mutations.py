"""Damages MLIR text in small random ways. Run this file with a count to fuzz for longer."""

import random
import re
import sys
from pathlib import Path

from egsink_mlir import parse, print_module, verify
from egsink_mlir.errors import SourceError

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.mlir"))

_TOKEN = re.compile(r'"[^"\n]*"|[%^@#!]?[\w.]+|->|\s+|.')
_ODD = [
    "",
    "-1",
    "0",
    "9" * 30,
    "1e999",
    "0x",
    "é",
    "\ud800",
    "\0",
    "\\",
    '"',
    "{-#",
    "()",
    "[]",
    "{}",
]


def seeds():
    """Each sample as it is written, and in the generic form."""
    texts = [path.read_text(encoding="utf-8") for path in SAMPLES]
    return texts + [print_module(parse(text), generic=True) for text in texts]


def mutated(text, rng):
    tokens = _TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        i = rng.randrange(len(tokens))
        alike = [token for token in tokens if token[:1] == tokens[i][:1]]
        end = i + rng.choice([1, 1, 1, 2, 3, 5, 8])
        match rng.randrange(6):
            case 0:
                del tokens[i:end]
            case 1:
                tokens[i:i] = tokens[i:end]
            case 2:
                tokens[i] = rng.choice(tokens)
            case 3:
                tokens[i] = rng.choice(_ODD)
            case _:
                tokens[i] = rng.choice(alike)
    return "".join(tokens)


def check(text):
    """Whether the text is accepted. Anything but a SourceError, or a changed meaning, raises."""
    try:
        module = parse(text)
        custom, generic = print_module(module), print_module(module, generic=True)
        verify(module, text=text)
    except SourceError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        assert error.column >= 1
        return False
    assert _anonymous(parse(custom)) == _anonymous(parse(generic))
    return True


def _anonymous(module):
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for named in [*op.results, *blocks, *(value for b in blocks for value in b.arguments)]:
            named.name = None
    return print_module(module, generic=True)


def fuzz(count):
    """How many of that many damaged texts are accepted."""
    texts = seeds()
    accepted = 0
    for seed in range(count):
        rng = random.Random(seed)
        try:
            accepted += check(mutated(rng.choice(texts), rng))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return accepted


def test_damaged_text_is_refused_cleanly_or_printed_faithfully():
    assert 0 < fuzz(600) < 600


def test_text_cut_off_anywhere_is_refused_cleanly():
    rng = random.Random(0)
    outcomes = [check(text[: rng.randrange(len(text))]) for text in seeds() for _ in range(10)]
    assert not all(outcomes)


if __name__ == "__main__":
    print(f"{fuzz(int(sys.argv[1]))} accepted, and the rest refused cleanly")
