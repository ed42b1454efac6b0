"""`-j`, executors, and workers that die."""

import io
import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import egsink as api
from egsink._api.text import Part, prepare
from egsink._base import progress
from egsink._cli import parts
from egsink._driver import module
from egsink._workers.packing import pack, unpack
from egsink._workers.pool import Pool
from egsink_mlir import parse, print_op

BLOCKS = """\
func.func @blocks(%c: i1 loc("a.c":1:2), %a: i32) -> i32 attributes {note} {
  cf.br ^define loc("a.c":2:1)
^use(%x: i32):
  %pair:2 = "my.op"(%x, %late) <{p = 1 : i8}> ({}) {q} : (i32, i32) -> (i32, i32)
  return %pair#1 : i32
^define:
  %late = func.call @f(%c, %a, %a) : (i1, i32, i32) -> i32 loc("a.c":3:1)
  %unused = func.call @f(%c, %late, %a) : (i1, i32, i32) -> i32
  cf.cond_br %c, ^use(%a : i32), ^define
}
"""


def forking_pool(size):
    return ProcessPoolExecutor(size, multiprocessing.get_context("fork"))


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(module, "BATCH_OPS", 14)


def test_packing_loses_nothing():
    (function,) = parse(BLOCKS).ops
    counts = dict(zip(function.regions[0].blocks, (3, 1, 2), strict=True))
    copy, copied_counts = unpack(pickle.loads(pickle.dumps(pack(function, counts))))
    assert print_op(copy) == print_op(function)
    assert [(o.line, o.column) for o in copy.walk()] == [
        (o.line, o.column) for o in function.walk()
    ]
    assert [copied_counts[block] for block in copy.regions[0].blocks] == [3, 1, 2]


def test_deep_nesting_can_be_shipped():
    (op,) = parse('"my.op"() ({' * 390 + "}) : () -> ()" * 390).ops
    assert print_op(unpack(pickle.loads(pickle.dumps(pack(op))))[0]) == print_op(op)


def test_processes_give_the_same_bytes(opt, sinkable, sunk):
    text = "".join(map(sinkable, "fghij")) + BLOCKS
    serial = opt(text)
    assert sunk(serial.out) == list("fghij")
    assert "%unused" not in serial.out
    assert opt(text, "-j", "2") == serial


def test_the_batch_with_the_largest_function_starts_first(sinkable):
    started = []

    class Recording(ThreadPoolExecutor):
        def submit(self, job):
            started.append([task[1] for task in job._tasks])
            return super().submit(job)

    with Recording(1) as executor:
        api.optimize("".join(map(sinkable, "fgh")) + BLOCKS, executor=executor)
    # @f is a small callee, and so is done before all others.
    assert started == [["@f"], ["@blocks"], ["@g", "@h"]]


def test_parts_give_the_same_bytes_and_messages(opt, sinkable, monkeypatch):
    monkeypatch.setattr(parts, "MAX_SHIPPED_CHARACTERS", 2 * len(sinkable()))
    text = "// -----\n".join([sinkable(), "oops\n", sinkable() + BLOCKS, "", "%bad\n"])
    serial = opt(text, "--split-input-file")
    assert (serial.code, serial.err.count("error")) == (1, 2)
    assert opt(text, "--split-input-file", "-j", "2") == serial


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("make", [ThreadPoolExecutor, forking_pool])
def test_any_executor_gives_the_same_result(sinkable, make):
    text, options = "".join(map(sinkable, "fgh")) + BLOCKS, api.Options(strict=True)
    serial = api.optimize(text, options)
    with make(2) as executor:
        spread = api.optimize(text, options, executor=executor)
    assert (spread.text, spread.functions) == (serial.text, serial.functions)
    assert spread.matches == serial.matches


@pytest.fixture
def deadly():
    """Options under which a remainder kills any process but this one."""
    spared = os.getpid()

    class Deadly:
        def cost(self, op, default):
            if op.name == "arith.remui" and os.getpid() != spared:
                os._exit(9)
            return default

    return api.Options(cost_model=Deadly())


def spawning_pool(size):
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("make", [Pool, spawning_pool])
def test_a_dead_worker_costs_one_function(sinkable, sunk, deadly, make):
    text = sinkable() + sinkable("g", "arith.remui") + sinkable("h")
    with make(1) as executor:
        result = api.optimize(text, deadly, executor=executor)
    assert sunk(result.text) == ["f", "h"]
    assert sinkable("g", "arith.remui") in result.text
    (warning,) = result.warnings
    assert "could not optimize @g: its worker process died (exit status 9)" in warning


def test_a_dead_worker_costs_one_function_of_a_part(sinkable, sunk, deadly):
    texts = [sinkable() + sinkable("g", "arith.remui"), sinkable("h")]
    with Pool(1) as pool:
        results = list(
            parts.optimize_parts(
                [Part(text, "a.mlir") for text in texts], deadly, prepare(deadly), pool, min
            )
        )
    found = [(sunk(result.text), len(result.warnings)) for result, _ in results]
    assert found == [(["f"], 1), (["h"], 0)]


def test_a_plug_in_error_comes_back_from_a_worker(sinkable):
    class Broken:
        def cost(self, op, default):
            raise ZeroDivisionError("mine")

    with Pool(1) as pool, pytest.raises(ZeroDivisionError, match="mine"):
        api.optimize(sinkable(), api.Options(cost_model=Broken()), executor=pool)


class Stream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal
        self.has_count = threading.Event()

    def flush(self):
        if "3 of 8 functions" in self.getvalue():
            self.has_count.set()


def test_a_terminal_shows_progress_and_is_left_clean(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    stream = Stream(is_terminal=True)
    with progress.StatusLine(stream) as status:
        status.counter("functions")(3, 8)
        assert stream.has_count.wait(60)
    assert stream.getvalue().endswith("\r\x1b[K")


def test_a_pipe_gets_only_messages(opt, sinkable, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert opt(sinkable()).err == ""
