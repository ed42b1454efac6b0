"""Users' dialect and cost files, good and bad."""

import re
from pathlib import Path

import pytest

from dialects.making import op
from egsink._dialects.costfile import Costs, load_costs
from egsink._dialects.description import RegionDescription
from egsink._dialects.registry import Dialects
from egsink_mlir.errors import SourceError

ROOT = Path(__file__).parents[2]
ENTRY = 'format = 1\n[[op]]\nnames = ["my.op"]\n'


@pytest.fixture
def save(tmp_path):
    def save(text, name="my file.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def assert_fails_at_caret(load, save, marked, cause):
    """`^` in `marked` stands before the place that the error must name."""
    before = marked[: marked.index("^")]
    path = save(marked.replace("^", ""))
    with pytest.raises(SourceError) as raised:
        load(path)
    error = raised.value
    assert cause in error.cause
    place = (str(path), before.count("\n") + 1, len(before) - before.rfind("\n"))
    assert (error.file, error.line, error.column) == place


def test_the_example_describes_region_bounds():
    dialects = Dialects([ROOT / "examples/dialects/test.toml"])
    facts = dialects.describe(op("test.region_if", "i32", "i32", regions=[[]] * 3))
    assert (facts.effects, facts.regions) == (set(), (RegionDescription(0, 1),) * 3)


def test_the_last_file_replaces_an_entry_whole(save):
    first = save('format = 1\n[[op]]\nnames = "arith.addi"\neffects = []\ncost = 5', "a.toml")
    second = save('format = 1\ndialect = "arith"\n[[op]]\nnames = "addi"\npinned = true', "b.toml")
    dialects = Dialects([first, second])
    facts = dialects.describe(op("arith.addi", "i8 i8", "i8"))
    assert (facts.pinned, facts.effects, facts.cost) == (True, {"unknown"}, 1)
    assert dialects.describe(op("arith.subi", "i8 i8", "i8")).speculatable


def test_regions_stay_isolated_until_they_are_described(save):
    dialects = Dialects([save(ENTRY + "effects = []")])
    assert dialects.describe(op("my.op", regions=[[]])).regions[0].isolated


def test_a_users_function_has_an_open_body(save):
    facts = Dialects([save(ENTRY + "function = true")]).describe(op("my.op", regions=[[]]))
    assert facts.function
    assert not facts.regions[0].isolated


def test_an_unknown_type_may_be_memory(save):
    dialects = Dialects([save(ENTRY + 'effects = "read"\nreads = "all"\nonly_memrefs = true')])
    assert dialects.describe(op("my.op", "f32 !my.pointer tensor<f32>")).reads == (1,)


def test_a_file_from_windows_reads_like_a_clean_one(save):
    text = ENTRY + "speculatable\t= true # größer\n"
    clean = Dialects([save(text, "clean.toml")]).describe(op("my.op"))
    windows = Dialects([save("\ufeff" + text.replace("\n", "\r\n"))]).describe(op("my.op"))
    assert windows == clean
    assert clean.speculatable


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("^", "no format version"),
        ("format = ^4\nnew_key = 1", "format 4 is newer"),
        ('format = ^"1"', "a version number"),
        ('format = 1\ndialect = ^"my."', "the name of a dialect"),
        ("format = 1\n[[^ops]]", "did you mean 'op'?"),
        ("format = 1\n^[[op]]\ncost = 1", "no 'names'"),
        ('format = 1\nop = [{ names = ["a.b", ^"c"] }]', "'dialect.op'"),
        ('format = 1\nop = [{ names = ^"a.b, a.c" }]', "one op name"),
        ('format = 1\n[defaults]\ncost = ^"x"\n[[op]]\nnames = "a.b"', "takes a number"),
        (ENTRY + "cost = ^= 1", "invalid TOML"),
        (ENTRY + "effects = [^", "invalid TOML"),
        (ENTRY + "^speculateable = true", "did you mean 'speculatable'?"),
        (ENTRY + 'speculatable = ^"true"', "takes true, false"),
        (ENTRY + "speculatable = ^[]", "takes true, false"),
        (ENTRY + "copyable = ^1", "takes true or false, not 1"),
        (ENTRY + 'effects = [\n  "read", # "reed"]\n  ^"reed",\n]', "did you mean 'read'?"),
        (ENTRY + "cost = ^-1", "a number from 0"),
        (ENTRY + "cost = ^nan", "a number from 0"),
        (ENTRY + "regions = [{}, { lower = 2, upper = ^1 }]", "less than 'lower'"),
        (ENTRY + "regions.^uper = 1", "did you mean 'upper'?"),
        (ENTRY + "[[op.regions]]\n[[op.regions]]\n'lower' = ^1.5", "a whole number"),
        (ENTRY + 'callee = """\n[[op]]\n"""\n[[op]]\nnames = [^"my.op"]', "described twice"),
        (ENTRY + "^reads = 0", 'needs "read"'),
        (ENTRY + 'effects = "read"\nreads = ^"first"', "takes a position"),
        (ENTRY + 'effects = "read"\nreads = ^[]', "is empty"),
        (ENTRY + 'effects = "write"\n^speculatable = true', "without effects"),
        (ENTRY + 'effects = []\n^access = "load"', 'needs effects = ["read"]'),
    ],
)
def test_a_fault_in_a_dialect_file_is_located(save, marked, cause):
    assert_fails_at_caret(lambda path: Dialects([path]), save, marked, cause)


def test_a_cost_file_sets_what_it_names(save):
    text = 'format = 1\ntrip_count = 100\n[ops]\n"math.*" = 40\narith.divsi = 8.5\n'
    assert load_costs(save(text)) == Costs({"math.*": 40, "arith.divsi": 8.5}, trip_count=100)
    assert load_costs(save("format = 1")) == Costs()


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("format = 1\nbranch_probability = ^50", "from 0 to 1"),
        ("format = 1\nsize_price = ^true", "takes a number"),
        ("format = 1\ntrip_count = ^inf", "takes a number"),
        ("format = 1\n^trip-count = 3", "did you mean 'trip_count'?"),
        ("format = 1\nops = ^3", "takes a table"),
        ("format = 1\n[ops]\n^addi = 3", "'dialect.op'"),
        ("format = 1\n[ops]\n^trip_count = 3", "belongs above [ops]"),
        ('format = 1\n[ops]\n"a.b" = 3\na.^b = 4', "two costs"),
    ],
)
def test_a_fault_in_a_cost_file_is_located(save, marked, cause):
    assert_fails_at_caret(load_costs, save, marked, cause)


def test_the_forms_in_the_manual_load(save):
    manual = (ROOT / "docs/forms.md").read_text(encoding="utf-8")
    text, roles = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert Dialects([save(roles)]).entry("nn.gelu").work == "special"
    added = Dialects([save(text)]).describe(op("my.add", "f32 f32", "f32"))
    assert (added.meaning.name, added.speculatable, added.cost) == ("arith.addf", True, 3)


def test_the_files_in_the_manual_load(save):
    manual = (ROOT / "docs/dialects.md").read_text(encoding="utf-8")
    dialect, *entries, costs = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    dialects = Dialects([save(dialect), save("format = 2\n" + "".join(entries), "entries.toml")])
    assert dialects.describe(op("my.when", "i1", regions=[[]])).regions[0].upper == 1
    assert dialects.base_cost("my.matmul") == 20
    assert load_costs(save(costs)).ops["math.*"] == 40
