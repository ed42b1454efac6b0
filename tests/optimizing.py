"""What the optimizer's tests share: running it, and describing where ops end up."""

import re
from collections import Counter
from pathlib import Path

import egsink
from egsink._analysis import frequency
from egsink._api.text import Part, optimize_part
from egsink._checking.arbitrary import Arbitrary, Landmarks
from egsink._checking.refinement import STEPS_PER_RUN, check_modules
from egsink._checking.sandbox import Sandbox
from egsink._dialects.marks import is_private
from egsink._dialects.registry import Dialects
from egsink._driver.module import find_tasks
from egsink._driver.plans import Plan
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject
from egsink._extraction.pricing import at_random
from egsink._hints.offer import offer_hints
from egsink._rulecheck.generation.random_hazards import CONVERGENT_CALLEES
from egsink_mlir import parse, verify

ROOT = Path(__file__).parent.parent
FORCED = ["control-flow-sink", "expand-if-regions", "while-if-down"]
CHECKED_SHARE = 0.75
"""Of the functions that changed. A comparison that ran none of them shows nothing."""
TOO_FEW_CHECKED = "too few functions were checked"
_IGNORED = re.compile(r"(constant|poison|yield|return|condition|[._]br)$")


def optimize(text, **options):
    return egsink.optimize(text, egsink.Options(strict=True, **options))


def optimize_at_random(text, seed, hints=offer_hints, rounds=3, **options):
    """Extracts under random costs, and keeps the result however bad it is."""
    options = egsink.Options(strict=True, **options)
    setup = Setup(options)
    setup.plans = [Plan(setup.plans[0].rulebook, at_random(seed), hints, rounds)]
    return optimize_part(Part(text, "<string>"), options, setup).result


def differences(before, after, dialects=(), checked_share=CHECKED_SHARE):
    """How the functions of `after` fail to refine those of `before`, or could not be run."""
    optimized = parse(after)
    verify(optimized)
    verdicts = check_modules(parse(before), optimized, Dialects(dialects), trials=40)
    found = [f"{name}: {v.report}" for name, v in verdicts if v.status == "differs"]
    unchecked = [f"{name}: {v.report}" for name, v in verdicts if v.status == "unchecked"]
    if len(unchecked) > (1 - checked_share) * len(verdicts):
        found.append(f"{TOO_FEW_CHECKED}, of {len(verdicts)} not {'; '.join(unchecked)}")
    return found


def dearer(before, after, **options):
    """The functions that cost more in the text `after` than in `before` without its dead code.

    A fresh estimate and the interpreter must both say so. The estimate alone rises when folding
    reveals a trip count, and runs alone may take a branch that was rightly thought unlikely.
    A module that gained a loop is left out: a fresh estimate would add trips for it.
    `options` decide which calls count as dead.
    """
    setup, old, new = Setup(egsink.Options(**options)), parse(before), parse(after)
    tasks = [find_tasks(module, setup).tasks for module in (old, new)]
    for task in tasks[0]:
        task.function.regions = Subject(task.function, task.environment, setup).best.op.regions

    def estimate(task):
        weights = frequency.estimate(task.function, setup.dialects, setup.costs)
        return setup.prices.within(task.environment).of_function(task.function, weights)[0]

    def loops(task, among):
        beside = (t for t in among if t.environment.bodies is task.environment.bodies)
        return sum(op.name.endswith((".for", ".while")) for t in beside for op in t.function.walk())

    found = []
    # Private functions may be gone, or have other arguments.
    public = [[task for task in each if not is_private(task.function)] for each in tasks]
    for a, b in zip(*public, strict=True):
        if loops(b, tasks[1]) <= loops(a, tasks[0]) and estimate(b) > estimate(a) + 1e-6:
            was, now = _executed_costs((old, a.function), (new, b.function), setup.dialects)
            if now > was:
                found.append(f"{a.name} costs {now:g} to run, not {was:g}")
    return found


def _executed_costs(old, new, dialects):
    """Each is a module and its function. The sums are over inputs on which the old one returns."""
    trials = [Arbitrary(Landmarks.of(old[1]), 0, trial) for trial in range(40)]
    probe = Sandbox(old[0], dialects)
    trials = [t for t in trials if not probe.observe(old[1], t, STEPS_PER_RUN, None).fault]
    for module, function in (old, new):
        sandbox = Sandbox(module, dialects)
        for trial in trials:
            sandbox.observe(function, trial, 10 * STEPS_PER_RUN, None)
        counts = (pair for each in sandbox.block_counts().values() for pair in each.items())
        yield sum(n * dialects.describe(op).cost for block, n in counts for op in block.ops)


def surprises(before, after):
    """What running cannot show: a new dialect, or a copy of a generated convergent call."""
    found, convergent = [], {f"@{name}" for name in CONVERGENT_CALLEES}
    for pair in zip(_programs(before), _programs(after), strict=True):
        old, new = ({op.name.partition(".")[0] for op in ops} for ops in pair)
        found += [f"the dialect {name} is new" for name in sorted(new - old - {"arith", "scf"})]
        old, new = (Counter(op.get("callee") for op in ops) for ops in pair)
        found += [f"a call to {name} was copied" for name in new - old if name in convergent]
    return found


def _programs(text):
    """The ops of each top-level module, or of the whole text if it is not made of modules."""
    module = parse(text)
    parts = module.ops if all(op.name == "builtin.module" for op in module.ops) else [module]
    return [list(part.walk()) for part in parts]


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
