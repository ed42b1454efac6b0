"""Each file names its flags, and each function the outline that is expected of it."""

import re
import shlex
from functools import cache

import pytest

from egsink._cli.main import main
from optimizing import ROOT, differences, outlines, sorted_outline

FILES = sorted((ROOT / "tests/programs/placement").glob("*.mlir"))


def expectations(path):
    allowed = []
    for line in path.read_text().splitlines():
        if match := re.match(r"\s*// (?:expect|or):(.*)", line):
            allowed.append(sorted_outline(match[1]))
        elif allowed and (match := re.search(r'(?:func @|sym_name = ")(\w+)', line)):
            yield pytest.param(path, match[1], allowed, id=f"{path.stem}-{match[1]}")
            allowed = []


@pytest.fixture(scope="module")
def optimized(tmp_path_factory):
    @cache
    def run(path):
        flags = shlex.split(re.search(r"// flags:(.*)", path.read_text())[1])
        flags = [str(ROOT / flag) if flag.endswith(".toml") else flag for flag in flags]
        output = tmp_path_factory.mktemp("placement") / path.name
        assert main(["opt", "--strict", *flags, str(path), "-o", str(output)]) == 0
        return output.read_text()

    return run


@pytest.mark.parametrize(("path", "name", "allowed"), [e for f in FILES for e in expectations(f)])
def test_ops_end_up_where_expected(optimized, path, name, allowed):
    assert outlines(optimized(path))[name] in allowed


# The interpreter cannot run regions that are known only by their bounds.
RUNNABLE = [path for path in FILES if path.stem != "sink-described-ops"]


@pytest.mark.parametrize("path", RUNNABLE, ids=lambda path: path.stem)
def test_the_result_refines_the_input(optimized, path):
    assert (
        differences(path.read_text(), optimized(path), [ROOT / "examples/dialects/test.toml"]) == []
    )
