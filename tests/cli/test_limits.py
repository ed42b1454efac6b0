"""Rules that run away are cut off, and the program stays correct."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import egsink as api
from egsink._engine import Engine
from egsink._saturation import scout
from egsink._workers import worker

REGROUP = """
(rewrite (arith.addi a b) (arith.addi b a) :limit 1000000000)
(rewrite (arith.addi (arith.addi a b) c) (arith.addi a (arith.addi b c)) :limit 1000000000)
"""
CROSS_PRODUCT = """
(relation many (Term Term Term Term Term))
(rule ((= a (arith.addi a1 a2)) (= b (arith.addi b1 b2)) (= c (arith.addi c1 c2))
       (= d (arith.addi d1 d2)) (= e (arith.addi e1 e2)))
      ((many a b c d e)))
(rule ((many a b c d e)) ((union a a)))
"""


def test_growth_stops_at_the_default_row_limit(opt, write, long_sum, sunk):
    flags = ["--rules", write("regroup.egg", REGROUP), "--timeout", "100", "--verify"]
    code, out, err = opt(long_sum(20), *flags)
    assert (code, sunk(out)) == (0, ["sum"])
    assert re.search("note: @sum reached the (row|memory) limit", err)
    assert "may differ" not in err


def test_only_the_function_to_blame_is_cut_off(opt, write, long_sum, sinkable, sunk):
    text = sinkable() + long_sum(20)
    flags = ["--rules", write("regroup.egg", REGROUP), "--max-rows", "5000"]
    code, out, err = opt(text, *flags)
    assert (code, sunk(out)) == (0, ["f", "sum"])
    assert "@sum reached the row limit" in err
    assert "@f" not in err
    assert opt(text, *flags, "-j", "2") == (code, out, err)


def test_steps_taken_before_count_towards_the_limit(write, long_sum):
    options = api.Options(rules=[write("regroup.egg", REGROUP)], max_rows=3000)
    direct, stepped = (api.lower(api.parse(long_sum(20)), options) for _ in range(2))
    stepped.step()
    stepped.step()
    assert direct.run() == stepped.run() == "row limit"
    assert stepped.rows <= 3000


def test_the_row_limit_holds_for_built_in_rules(opt, sinkable):
    code, _, err = opt(sinkable(), "--max-rows", "1", "--verify")
    assert (code, err) == (0, "<stdin>:1:1: note: @f reached the row limit\n")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce RLIMIT_DATA")
def test_one_iteration_cannot_take_all_memory(opt, write, long_sum, sunk, monkeypatch):
    monkeypatch.setattr(scout, "MIN_BYTES", 100_000_000)
    flags = ["--rules", write("cross.egg", CROSS_PRODUCT), "--max-rows", "20000"]
    code, out, err = opt(long_sum(100), *flags, "--timeout", "100")
    assert (code, sunk(out)) == (0, ["sum"])
    assert "note: @sum reached the memory limit" in err


def test_one_iteration_cannot_take_forever(opt, long_sum, endless_rule, sunk, monkeypatch):
    monkeypatch.setattr(scout, "MIN_SECONDS", 0.2)
    code, out, err = opt(long_sum(100), "--rules", endless_rule)
    assert (code, sunk(out)) == (0, ["sum"])
    assert "@sum reached the timeout" in err
    assert "may differ between runs" in err


def test_a_timeout_that_is_not_reached_changes_nothing(opt, long_sum):
    assert opt(long_sum(20), "--timeout", "1e300") == opt(long_sum(20))


@pytest.fixture
def iterations(monkeypatch):
    """Gives the rulesets that egglog ran since the last call, here or in a worker."""
    log = Path("iterations.log").absolute()
    spy = f"""
from egsink._engine import Engine
def logged(self, ruleset, step=Engine.step):
    with open({str(log)!r}, "a") as stream:
        print(ruleset, file=stream)
    return step(self, ruleset)
"""
    exec(spy, names := {})
    monkeypatch.setattr(Engine, "step", names["logged"])
    monkeypatch.setattr(worker, "_START", f"{spy}Engine.step = logged\n{worker._START}")
    monkeypatch.setattr(worker, "shared", worker.Workers())

    def taken():
        lines = log.read_text().split()
        log.unlink()
        return lines

    yield taken
    worker.shared.close()


@pytest.mark.parametrize("command", ["opt", "egraph"])
@pytest.mark.parametrize("flags", [["--timeout", "100"], ["--rules", "none.egg"]])
def test_guarded_rules_run_once(egsink, write, sinkable, iterations, command, flags):
    write("none.egg", "")
    plain, expected = egsink(command, "-", stdin=sinkable()), iterations()
    assert any(ruleset.startswith("early") for ruleset in expected)
    assert egsink(command, "-", *flags, stdin=sinkable()) == plain
    assert iterations() == expected


def test_an_egraph_from_a_worker_can_be_queried_and_stepped(sinkable):
    here, guarded = (
        api.lower(api.parse(sinkable()), api.Options(timeout=timeout)) for timeout in (None, 100)
    )
    for egraph in (here, guarded):
        assert egraph.run("early") == "saturated"
    found = guarded.query("(= v (arith.divui x y))")
    assert len(found) == 2
    assert found == here.query("(= v (arith.divui x y))")
    assert guarded.export("json") == here.export("json")
    assert (guarded.step(), guarded.matches) == (here.step(), here.matches)


def test_plug_ins_stay_in_the_process_of_the_caller(sinkable):
    asked = set()

    class Everything:
        def cost(self, op, default):
            asked.add("cost")
            return default

        def may_move(self, op, destination):
            asked.add("may_move")
            return True

        def extract(self, graph):
            asked.add("extract")
            return {}

    roles = dict.fromkeys(("cost_model", "move_filter", "extractor"), Everything())
    api.optimize(sinkable(), api.Options(timeout=100, strict=True, **roles))
    assert asked == {"cost", "may_move", "extract"}


def test_a_script_without_a_main_guard_is_protected(write, long_sum, endless_rule):
    script = f"""
import egsink
print("started")
options = egsink.Options(rules=[{endless_rule!r}], timeout=0.2, strict=True)
print(egsink.optimize({long_sum(100)!r}, options).functions[0].stopped)
"""
    command = [sys.executable, write("script.py", script)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("started\ntimeout\n", "")


def test_a_plain_run_imports_nothing_for_processes(sinkable):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(command, input=sinkable(), capture_output=True, text=True, check=True)
        return {line.split()[-1] for line in done.stderr.splitlines()}

    ours = imported("-m", "egsink", "opt", "--strict") - imported("-c", "import egglog")
    assert "egsink._driver.jobs" in ours
    assert ours.isdisjoint(("cloudpickle", "concurrent", "egsink._workers", "egsink._checking"))


def test_running_out_of_memory_is_a_plain_error(opt, sinkable, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(Engine, "run", fail)
    assert opt(sinkable()) == (1, "", "egsink: error: out of memory\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_an_allocation_that_fails_inside_egglog_kills_no_process_of_the_users():
    """The built-in rules, on a function whose e-graph takes far more than the process may."""
    ops = " ".join(f"%v{k + 1} = arith.addi %v{k}, %v{k // 2} : i32" for k in range(30_000))
    text = f"func.func @f(%v0: i32) -> i32 {{ {ops} return %v30000 : i32 }}"
    command = ["sh", "-c", 'ulimit -c 0; ulimit -d 150000; exec "$0" -m egsink opt', sys.executable]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode in (0, 1)
    assert re.search("(out of memory|reached the memory limit)\n$", done.stderr)
