"""Users' rule files: their faults, their format, and their names."""

from __future__ import annotations

import re
from pathlib import Path
from random import Random

import pytest

import egsink
from egsink._cli.main import main
from egsink._dialects.registry import Dialects
from egsink._rulebook.interface import PUBLIC
from egsink._rulebook.rulebook import FAMILIES, TENSOR_FAMILIES, Rulebook

ROOT = Path(__file__).parents[2]
EMPTY = "func.func @f() {\n  return\n}\n"
ABSORBED = """
func.func @f(%x: i32, %y: i32) -> i32 {
  %a = arith.minsi %x, %y : i32
  %b = arith.maxsi %x, %a : i32
  return %b : i32
}"""
ABSORB = "(refine (arith.maxsi x (arith.minsi x y)) x"

# The text, with a ^ before the place of the fault, and part of the cause.
FAULTS = [
    ("^(rewrite (arith.addi x y) x", "never closed"),
    ("(rewrite (arith.addi x y) x)^)", "closes nothing"),
    ('(rewrite (arith.addi x y) x :name ^"open)', "never closed"),
    ("(^rewrit (arith.addi x y) x)", "did you mean 'rewrite'"),
    ('(^include "other.egg")', "expected one of"),
    ("^(rewrite (arith.addi x y))", "expected (rewrite"),
    ("^(rewrite x x)", "expected (rewrite"),
    ("(rewrite (^arith.mull x y) x)", "did you mean 'arith.muli'"),
    ("(rewrite (^muli x y) x)", "did you mean 'arith.muli'"),
    ("(rewrite ^(arith.addi x) x)", "takes 2 operands, not 1"),
    ("(rewrite ^(math.sqrt x y) x)", "takes 1 operand, not 2"),
    ("(rewrite ^(memref.load m i) m)", "has effects"),
    ("(rewrite ^(arith.constant) (Int 0))", "(Int 1)"),
    ("(rewrite ^(arith.mulsi_extended x y) x)", "two results"),
    ("(rewrite (arith.addi x ^0) x)", "write (Int 0)"),
    ("(rewrite (arith.addi x (Int ^0x10)) x)", "in decimal"),
    ("(rewrite (arith.addi x (Int ^1.5)) x)", "whole number"),
    ("(rewrite (arith.addi x (Int ^true)) x)", "(Int -1)"),
    ("(rewrite (arith.addi x (Int ^9223372036854775808)) x)", "64 bits"),
    (f"(rewrite (arith.addi x y) (Int ^{'9' * 5000}))", "64 bits"),
    ("(rewrite (arith.addf x (Float ^nan)) x)", "finite"),
    ("(rewrite (arith.addf x ^(Int 0)) x)", "is for integers"),
    ("(rewrite (arith.addi x y) ^(arith.addf x y))", "is for floats"),
    ("^(rewrite (arith.cmpf oeq x y) x)", "can never apply"),
    ("(rewrite (arith.addi x y :type i8) ^(arith.addi y x :type i16))", "can never apply"),
    ("(rewrite (arith.addf x y :type ^f32) x)", "cannot name the type"),
    ("(rewrite (arith.cmpi ^lt x y) (Int 0))", "no predicate"),
    ("(rewrite (arith.cmpi ^olt x y) (Int 0))", "no predicate"),
    ("(rewrite (arith.addi x y) ^(arith.divsi x y))", "may be undefined"),
    ("(rewrite (arith.truncf (arith.extf x)) ^(arith.extf x))", "matches no cast"),
    ("(rewrite (arith.addi x y) ^z)", "binds 'z'"),
    ("(rewrite (arith.addi x _) ^_)", "binds '_'"),
    ("(rewrite (arith.addi x y) x :when ((> ^k 0)))", "binds 'k'"),
    ("(rewrite (arith.addi x (Int k)) ^k)", "expected a term"),
    ("(rewrite (arith.addi x y) x :when ((> ^x 0)))", "expected a number"),
    ("(rewrite (arith.addi x (Int k)) x :when ((^power-of-to k n)))", "'power-of-two'"),
    ("(rewrite (arith.addi x (Int k)) x :when (^(power-of-two k)))", "takes 2 operands"),
    ("(rewrite (arith.addi x (Int k)) x :when ^(> k 0))", "expected :when"),
    ("(rewrite (arith.addi x y) x ^:unless ())", "unknown option"),
    ("(rewrite (arith.addi x y) x :ruleset ^late)", "expected :ruleset"),
    ("(rewrite (arith.addi x y) x :ruleset ^load)", "egsink's own"),
    ("(rule (^= v (None)) ())", "parentheses of its own"),
    ("(rule ((= v (None))) ((^delete v)))", "named 'delete'"),
    ("(rule (^()) ())", "expected a name"),
    ("(rule ((= v (None))) ((let ^v (None))))", "not yet in use"),
    ("(rule ((= v (None))) ((union v (Const (Root 1) 1 ^(value-of v)))))", "cannot read"),
    ("(rule ((effect-free s) (runs-at-most-once ^s)) ())", "expected a scope"),
    ('(rule () () :name "a")\n^(rule () () :name "a")', "line 2 is already named 'a'"),
    ("(relation r (i64))\n^(relation r (i64))", "line 2 is already named 'r'"),
    ("(relation ^copyable (i64))", "already declares"),
    ("(relation ^max (i64))", "cannot be the name"),
    ("(relation r (^Trem))", "did you mean 'Term'"),
    ("^(relation r)", "expected (relation NAME"),
    ("^(function f (Term) i64 :no-merge)", "expected (function NAME"),
    ("(function f (Term) i64 :merge ^(+ old new))", "expected :merge"),
    ("^(relation bigint (i64))", "egglog refuses"),
    ("(format ^4)", "reads up to 3"),
    ("(sort S)\n^(format 1)", "first command"),
]
FOR = "(for [i l u s] [x a] (run f i x))"
FAULTS += [
    (f"(format 2) {text}", cause)
    for text, cause in [
        ("^(format 1)", "first command"),
        ("(rewrite (tensor.rank x :type (tensor [1 2^) e)) x)", "expected ']', not ')'"),
        ("^[rewrite]", "expected '(', not '['"),
        ("(relation ^length (i64))", "already declares"),
        ("(relation ^run (i64))", "already declares"),
        ("(rewrite (^linalg.matmull a b c) a)", "did you mean 'linalg.matmul'"),
        ("(rewrite ^(scf.if c) c)", "(if ...)"),
        ("(rewrite (tensor.concat {^dim} x) x)", "needs a value"),
        ("(rewrite (tensor.concat {^3 dim} x) x)", "name of an attribute"),
        ("(rewrite (tensor.concat {dim ^(Float 1)} x) x)", "expected a number, a list"),
        ("(rewrite (tensor.concat {dim (Integer k)} x) ^k)", "expected a term"),
        ("(rewrite (tensor.concat {dim k} x) (Int ^k))", "is a list or an attribute"),
        ("(rewrite (tensor.concat x :type (tensor [a ^& b c] e)) x)", "one item after '&'"),
        ("(rewrite (tensor.concat x :type ^(tensor s)) x)", "expected a type"),
        ("(rewrite (tensor.concat x :type ^f80) x)", "cannot name the type"),
        ("(rewrite (tensor.rank x) (tensor.rank ^(tensor.cast x)))", "needs :type"),
        (
            "(rewrite (tensor.cast x :type (tensor s e))"
            " (tensor.cast x :type (tensor ^(permuted s [1 0]) e)))",
            "a second rule",
        ),
        ("(rewrite (arith.addf x y :flags [^reasoc]) x)", "did you mean 'reassoc'"),
        ("(rewrite (arith.addi x y) ^(memref.load x y))", "must match a load"),
        ("(rewrite (arith.addi x y) ^(memref.store x y))", "only replace statements"),
        ("(rewrite ^(do) (do))", "at least one statement"),
        ("(rewrite (do ^(arith.addi x y)) (do))", "needs one name"),
        ("(rewrite ^(if c x) x)", "expected (if CONDITION"),
        ("(rewrite ^(for [i l u] (do)) (do))", "expected (for [COUNTER"),
        ("(rewrite (for [i l u s] [x a] ^(run f x)) a)", "the loop's counter and variables"),
        ("(rewrite (arith.addi ^(run f) y) y)", "outermost arm or loop body"),
        ("(rewrite (if c (do (memref.store a m) ^(run f))) (do))", "first statement"),
        (f"(rewrite {FOR} ^x)", "binds 'x'"),
        (f"(rewrite {FOR} ^(run f l))", "takes 2 values"),
        (f"(rewrite {FOR} (run ^g l a))", "no code of this name"),
        (f"(rewrite {FOR} ^(result 1 (for [i l u s] [x a] x)))", "has a result 1"),
    ]
]


def write(folder: Path, text: str, name: str = "mine.egg") -> Path:
    (folder / name).write_bytes(text.encode())
    return folder / name


def optimized(text: str, *files: Path, only: list[str] | None = None) -> egsink.Result:
    return egsink.optimize(text, egsink.Options(rules=files, only=only, strict=True))


@pytest.mark.parametrize(("marked", "cause"), FAULTS, ids=[text[:60] for text, _ in FAULTS])
def test_a_fault_is_shown_where_it_is(
    marked: str, cause: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    before = f";; é\n{marked}".partition("^")[0].split("\n")
    rules = write(tmp_path, f";; é\n{marked.replace('^', '')}\n")
    program = write(tmp_path, EMPTY, "empty.mlir")
    assert main(["opt", "--strict", "--rules", str(rules), str(program)]) == 1
    message, _, caret = capsys.readouterr().err.splitlines()
    assert message.startswith(f"{rules}:{len(before)}:{len(before[-1]) + 1}: error: ")
    assert cause in message
    assert caret == " " * len(before[-1]) + "^"


def test_mutated_files_load_or_give_a_located_error(tmp_path: Path) -> None:
    chance = Random(0)
    sources = [file.read_text() for file in sorted((ROOT / "examples/rules").glob("*.egg"))]
    sources += [
        "(function f (Term) i64 :merge old) (rule ((= v (Int k))) ((let n (+ k 1)) (set (f v) n)))"
    ]
    sources += [(ROOT / "rules/tensor/operands.egg").read_text()]
    texts = [re.findall(r"[][(){}]|[^][\s(){}]+", re.sub(";.*", "", source)) for source in sources]
    spare = [token for tokens in texts for token in tokens if token not in "()[]{}"]
    spare += ["[]", "{}", "&", "(do)", "(if)", "(for)", "(run)", "(op)", "(Splat)", "(tensor)"]
    spare += ["()", "(())", "_", ":type", ":from", ":scope", '"s"', "(Int)", "(In)", "(=)", "-"]
    refused, dialects = 0, Dialects([ROOT / "examples/rules/scale.toml"])
    for _ in range(400):
        tokens = list(chance.choice(texts))
        position = chance.choice([k for k, token in enumerate(tokens) if token not in "()[]{}"])
        tokens[position : position + chance.randrange(2)] = chance.sample(
            spare, chance.randrange(3)
        )
        try:
            Rulebook.load([write(tmp_path, " ".join(tokens))], dialects)
        except egsink.SourceError as error:
            assert "egglog" not in error.cause
            refused += 1
    assert 100 < refused < 400


def test_a_file_as_windows_saves_it(tmp_path: Path) -> None:
    text = f'\N{BYTE ORDER MARK};; größer → ∞\r\n(format 1)\r\n\t{ABSORB}\r\n\t:name "größer")'
    result = optimized(ABSORBED, write(tmp_path, text, "my rules.egg"))
    assert "arith" not in result.text
    assert result.matches["größer"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_shown_family_loads_as_a_users_file(
    family: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main(["rules", "show", family]) == 0
    copy = Rulebook.load([write(tmp_path, capsys.readouterr().out, f"{family}.egg")])
    assert [rule.text("main") for rule in copy.rules] == [
        rule.text("main") for rule in Rulebook.load().rules
    ]


def test_own_names_do_not_clash_with_private_ones(tmp_path: Path) -> None:
    text = f"""
      (relation step (String))
      (rule () ((step "mine")))
      {ABSORB} :when ((step "mine")) :name "sink-op")"""
    result = optimized(ABSORBED, write(tmp_path, text))
    assert "arith" not in result.text
    assert result.matches["mine/sink-op"]


def test_rules_without_names_may_share_a_line(tmp_path: Path) -> None:
    rules = Rulebook.load([write(tmp_path, f"{ABSORB}) {ABSORB})")]).rules[-2:]
    assert len({rule.name for rule in rules}) == 2


def test_a_relation_of_a_disabled_family_is_just_empty(tmp_path: Path) -> None:
    rules = write(tmp_path, f"{ABSORB} :when ((sinkable s t)))")
    assert "arith.maxsi" in optimized(ABSORBED, rules, only=["mine"]).text


def test_an_overflow_in_an_action_only_fails_the_match(tmp_path: Path) -> None:
    text = f"""
      (relation seen (i64))
      (rule ((integer type width)) ((let big (* width 4611686018427387904)) (seen (+ big 1))))
      {ABSORB} :when ((seen n)))"""
    assert "arith" not in optimized(ABSORBED, write(tmp_path, text)).text


def test_a_name_that_must_differ_need_not_occur(tmp_path: Path) -> None:
    text = f'{ABSORB} :when ((Kind name a b c d) (!= name "math.tan")))'
    assert "arith" not in optimized(ABSORBED, write(tmp_path, text)).text


def test_two_files_cannot_be_one_family(tmp_path: Path) -> None:
    (tmp_path / "other").mkdir()
    with pytest.raises(egsink.Error, match="already the family 'mine'"):
        Rulebook.load([write(tmp_path, ""), write(tmp_path / "other", f"{ABSORB})")])
    with pytest.raises(egsink.Error, match="core cannot be replaced"):
        Rulebook.load([write(tmp_path, "", "core.egg")])


def test_the_public_names_exist_and_are_documented() -> None:
    declarations = Rulebook.load().declarations
    docs = "".join((ROOT / "docs" / page).read_text() for page in ("rules.md", "language.md"))
    assert PUBLIC[2] - declarations.keys() == set()
    for name in PUBLIC[2]:
        found = declarations[name]
        if found.keyword == "sort":
            assert f"`{name}`" in docs
        else:
            shown = re.search(rf"^\| `\({name}((?: [\w-]+)*)\)`", docs, re.MULTILINE)
            assert shown and len(shown[1].split()) == len(found.columns), name


def test_the_list_has_each_rule_with_its_family_and_equation(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    rules = write(tmp_path, f'{ABSORB} :name "absorb-min")')
    assert main(["rules", "--rules", str(rules)]) == 0
    rows = {line.split()[1]: line.split(None, 2) for line in capsys.readouterr().out.splitlines()}
    assert rows["absorb-min"] == ["mine", "absorb-min", "(arith.maxsi x (arith.minsi x y))  =>  x"]
    assert rows["sink-op"][0] == "sink"
    assert "=>  if c { x = op(..); use x }" in rows["sink-op"][2]
    families = {*FAMILIES, *TENSOR_FAMILIES, "inline", "unroll", "fence", "mine"}
    assert {row[0] for row in rows.values()} == families
    assert rows["inline-call"][2].startswith("a pass: ")


def test_showing_an_unknown_family_suggests_one(capsys: pytest.CaptureFixture[str]) -> None:
    assert main(["rules", "show", "snik"]) != 0
    assert "did you mean 'sink'" in capsys.readouterr().err


def test_a_file_at_the_path_of_a_built_in_one_owns_only_its_rules(
    tmp_path: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules/fold").mkdir(parents=True)
    write(tmp_path, f'{ABSORB} :name "absorb-min")', "rules/fold/bits.egg")
    program = write(tmp_path, EMPTY, "empty.mlir")
    assert main(["opt", "--stats", "--rules", "rules/fold/bits.egg", str(program)]) == 0
    assert "  never matched: absorb-min\n" in capsys.readouterr().err
