"""Wrong results, faults of egsink's own, Ctrl-C and closed pipes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import egsink as api
from egsink._driver import jobs

OPT = [sys.executable, "-m", "egsink", "opt", "--strict"]


@pytest.mark.parametrize("flags", [[], ["--split-input-file"], ["-o", "out.mlir"]])
def test_verify_shows_a_difference_and_writes_nothing(opt, write, sinkable, flags):
    rules = write("wrong.egg", "(refine (arith.divui a b) b)")
    text = sinkable() + "// -----\n" + sinkable("g", "arith.remui")
    code, out, err = opt(text, "--verify", "--rules", rules, *flags)
    assert (code, out, Path("out.mlir").exists()) == (1, "", False)
    for expected in ("error: @f changed", "inputs:    %c = ", "original:  ", "optimized: "):
        assert expected in err


def test_verify_names_what_it_could_not_check(opt, sinkable, sunk):
    code, out, err = opt(sinkable().replace("%b: i32", "%b: i32, %m: memref<*xi32>"), "--verify")
    assert (code, sunk(out)) == (0, ["f"])
    assert "note: @f is not checked: " in err


def crash(op):
    raise TypeError("a bug")


def lose_an_op(op):
    del op.regions[0].blocks[0].ops[0]


@pytest.fixture(params=[crash, lose_an_op])
def fault_in_g(request, monkeypatch):
    verify = jobs.verify

    def faulty(op):
        if op.get("sym_name") == '"g"':
            request.param(op)
        verify(op)

    monkeypatch.setattr(jobs, "verify", faulty)


def test_a_fault_costs_one_function(egsink, sinkable, sunk, fault_in_g):
    code, out, err = egsink("opt", stdin="".join(map(sinkable, "fgh")))
    assert (code, sunk(out)) == (0, ["f", "h"])
    assert sinkable("g") in out
    assert err.startswith("<stdin>:10:1: warning: could not optimize @g: ")
    assert "please report" in err


def test_strict_makes_a_fault_an_error(opt, sinkable, fault_in_g):
    code, out, err = opt("".join(map(sinkable, "fgh")))
    assert (code, out) == (3, "")
    assert err.startswith("<stdin>:10:1: error: could not optimize @g: ")


def test_a_mistake_of_the_caller_is_no_fault(sinkable):
    class Negative:
        def cost(self, op, default):
            return -1

    with pytest.raises(api.Error, match="the cost model gave -1"):
        api.optimize(sinkable(), api.Options(cost_model=Negative()))


def test_a_closed_pipe_ends_quietly(sinkable):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*OPT, "--no-rules"], input=sinkable().encode(), stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_no_fault_of_ours(sinkable):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*OPT, "--no-rules"], input=sinkable(), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (1, "egsink: error: No space left on device\n")


def running_in_group(group):
    found = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, its_group = stat.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        found += int(its_group) == group and state != "Z"
    return found


def wait_until(condition):
    patience = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < patience
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="looks for workers in /proc")
@pytest.mark.parametrize(
    ("send", "number", "code"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGINT, 130),
        (os.kill, signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_workers_end_quietly_with_the_command(write, long_sum, endless_rule, send, number, code):
    flags = ["-j", "2", "--rules", endless_rule, "--timeout", "100"]
    with subprocess.Popen(
        [*OPT, write("sum.mlir", long_sum(100)), *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # The command, a worker, and the process that tries the rules for that worker.
        wait_until(lambda: running_in_group(process.pid) == 3)
        send(process.pid, number)
        assert (*process.communicate(), process.returncode) == (b"", b"", code)
    wait_until(lambda: running_in_group(process.pid) == 0)
