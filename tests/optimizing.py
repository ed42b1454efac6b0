"""What the optimizer's tests share: running it, and describing where ops end up."""

import re
from pathlib import Path

import egsink
from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink._extraction.pricing import at_random
from egsink._optimize import Part, optimize_part
from egsink._optimizer.setup import Pass, Setup
from egsink_mlir import parse, verify

ROOT = Path(__file__).parent.parent
FORCED = ["control-flow-sink", "expand-if-regions", "while-if-down"]
_IGNORED = re.compile(r"(constant|poison|yield|return|condition|[._]br)$")


def optimize(text, **options):
    return egsink.optimize(text, egsink.Options(strict=True, **options))


def optimize_at_random(text, seed, **options):
    """Extracts under random costs, and keeps the result however bad it is."""
    options = egsink.Options(strict=True, **options)
    setup = Setup(options)
    setup.passes = [Pass(setup.passes[0].rulebook, at_random(seed))]
    return optimize_part(Part(text, "<string>"), options, setup)


def differences(before, after, dialects=()):
    """How the functions of `after` fail to refine those of `before`."""
    optimized = parse(after)
    verify(optimized)
    verdicts = check_modules(parse(before), optimized, Dialects(dialects), trials=40)
    return [f"{name}: {v.report}" for name, v in verdicts if v.status == "differs"]


def outline(region):
    """Op names without their dialect, sorted in each block: `{}` is a region, `|` parts blocks."""
    return "|".join(
        " ".join(
            sorted(
                op.name.rpartition(".")[2] + "".join(f"{{{outline(r)}}}" for r in op.regions)
                for op in block.ops
                if not _IGNORED.search(op.name)
            )
        )
        for block in region.blocks
    )


def outlines(text):
    """By function name."""
    return {
        op.get("sym_name").strip('"'): outline(op.regions[0])
        for op in parse(text).walk()
        if op.name.endswith(".func") and op.regions[0].blocks
    }


def sorted_outline(written):
    """An outline as a person wrote it, in the order that `outline` gives."""
    tokens = iter(re.findall(r"[{}|]|\w+", written))

    def region():
        blocks = [[]]
        for token in tokens:
            if token == "}":
                break
            if token == "|":
                blocks.append([])
            elif token == "{":
                blocks[-1][-1] += f"{{{region()}}}"
            else:
                blocks[-1].append(token)
        return "|".join(" ".join(sorted(block)) for block in blocks)

    return region()
