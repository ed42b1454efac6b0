"""Runs batches of functions on an executor, so that a lost worker costs one function at most."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from egsink._analysis.bodies import Body
from egsink._analysis.effects import Environment
from egsink._driver.faults import is_callers
from egsink._driver.jobs import Done, Task, failed, run_tasks
from egsink._driver.setup import Setup
from egsink._passes.draft import Draft
from egsink._workers.packing import Packed, pack, unpack
from egsink._workers.parcel import Parcel
from egsink._workers.pool import Pool
from egsink_mlir.errors import Error

_PackedTask = tuple[Packed, str, dict[str, Any], Packed | None]
_PackedDone = tuple[Done, list[Packed | None]]


def spread(
    batches: Sequence[list[Task]], setup: Setup, executor: Executor
) -> Generator[Done, None, None]:
    """The result of each batch, in order."""
    with ExitStack() as cleanup:
        dispatcher = _Dispatcher(setup, executor, cleanup)
        # A large function takes longest. If it started last, the other workers would stand idle.
        order = sorted(range(len(batches)), key=lambda k: -max(t.op_count for t in batches[k]))
        started = {k: dispatcher.start(batches[k]) for k in order}
        for k, batch in enumerate(batches):
            yield dispatcher.finish(batch, started.pop(k))


def _submit(executor: Executor, call: Callable[[], Any]) -> Future[Any]:
    """Submits the call. If the executor is already broken, the future says so."""
    try:
        return executor.submit(call)
    except BrokenExecutor as error:
        future: Future[Any] = Future()
        future.set_exception(error)
        return future


class _Dispatcher:
    def __init__(self, setup: Setup, executor: Executor, cleanup: ExitStack) -> None:
        self._setup = Parcel(setup)
        self._executor = self._given = executor
        self._cleanup = cleanup
        self._pending: dict[_Job, Future[_PackedDone]] = {}
        cleanup.callback(self._cancel)

    def start(self, batch: list[Task]) -> _Job:
        job = _Job([_pack_task(task) for task in batch], self._setup)
        self._pending[job] = _submit(self._executor, job)
        return job

    def finish(self, batch: list[Task], job: _Job) -> Done:
        error = self._pending[job].exception()
        if isinstance(error, BrokenExecutor) and self._executor is self._given:
            self._replace_executor()
            error = self._pending[job].exception()
        future = self._pending.pop(job)
        if error is None or is_callers(error):
            done, functions = future.result()
            for outcome, function in zip(done.outcomes, functions, strict=True):
                outcome.optimized = unpack(function)[0] if function else None
            return done
        if len(batch) == 1:
            cause = str(error) if isinstance(error, Error) else f"the executor raised {error!r}"
            return Done([failed(batch[0], cause)])
        done = Done()
        for task, alone in [(task, self.start([task])) for task in batch]:
            done.add(self.finish([task], alone))
        return done

    def _replace_executor(self) -> None:
        """One death breaks a ProcessPoolExecutor for good, and fails every call that it holds."""
        self._executor = self._cleanup.enter_context(Pool(os.cpu_count() or 1))
        for job, future in self._pending.items():
            if isinstance(future.exception(), BrokenExecutor):
                self._pending[job] = self._executor.submit(job)

    def _cancel(self) -> None:
        for future in self._pending.values():
            future.cancel()


class _Job:
    """Not a tuple or a dataclass, which Dask would search for futures element by element."""

    def __init__(self, tasks: list[_PackedTask], setup: Parcel[Setup]) -> None:
        self._tasks = tasks
        self._setup = setup

    def __call__(self) -> _PackedDone:
        setup = self._setup.content
        done = run_tasks([_unpack_task(task, setup) for task in self._tasks], setup)
        functions = [pack(each.optimized) if each.optimized else None for each in done.outcomes]
        done.outcomes = [replace(outcome, optimized=None) for outcome in done.outcomes]
        return done, functions


def _pack_task(task: Task) -> _PackedTask:
    environment, draft = task.environment, task.draft
    describe = environment.dialects.describe
    codes = (task.function, draft.function) if draft else (task.function,)
    ops = (op for code in codes for op in code.walk() if op.properties or op.attributes)
    names = dict.fromkeys(
        (task.name, *environment.signatures, *(describe(op).callee for op in ops))
    )
    fields = vars(environment).copy()
    for table in ("callees", "bodies", "constants"):
        fields[table] = {name: fields[table][name] for name in names if name in fields[table]}
    fields["bodies"] = {name: _without_code(body) for name, body in fields["bodies"].items()}
    del fields["dialects"]  # They travel with the setup.
    drafted = pack(draft.function, draft.weights) if draft else None
    return pack(task.function, task.counts), task.name, fields, drafted


def _without_code(body: Body) -> Body:
    """Only passes read it, and they have run."""
    return replace(body, function=replace(body.function, regions=[]), weights={})


def _unpack_task(task: _PackedTask, setup: Setup) -> Task:
    packed, name, fields, drafted = task
    function, counts = unpack(packed)
    code, weights = unpack(drafted) if drafted else (None, None)
    draft = Draft(code, weights or {}) if code else None
    return Task(function, name, Environment(setup.dialects, **fields), counts, draft)
