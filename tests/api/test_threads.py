"""egsink recurses deeply, and other threads must not notice."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from egsink._base.depth import deep_recursion
from optimizing import optimize


def frames_left(most):
    try:
        return 1 + frames_left(most - 1) if most else 0
    except RecursionError:
        return 0


class Watcher:
    """A cost model, which egsink calls while it works."""

    def __init__(self):
        self.seen = set()

    def cost(self, op, default):
        if not self.seen:
            with ThreadPoolExecutor(1) as other:
                self.seen.add((sys.getrecursionlimit(), other.submit(frames_left, 10**5).result()))
        return default


def test_a_long_chain_is_optimized_while_other_threads_keep_their_limit():
    limit, watcher = sys.getrecursionlimit(), Watcher()
    ops = " ".join(f"%v{k + 1} = arith.muli %v{k}, %v0 : i32" for k in range(limit))
    text = f"""func.func @f(%v0: i32, %c: i1) {{
      {ops}
      scf.if %c {{ vector.print %v{limit} : i32 }}
      return
    }}"""
    after = optimize(text, cost_model=watcher, only="sink").text
    assert after.index("scf.if") < after.rindex("arith.muli")
    ((seen, frames),) = watcher.seen
    assert frames <= seen == limit


def test_the_thread_gets_its_own_limit_back():
    before = frames_left(10**5)
    with pytest.raises(KeyError), deep_recursion(), deep_recursion():
        assert frames_left(10**5) == 10**5
        raise KeyError
    assert frames_left(10**5) == before < 10**5
