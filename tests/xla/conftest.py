import pytest

import egsink


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


class Asked(list):
    """Stands in for the optimizer, and lists the options of each question."""

    def __init__(self):
        self.texts = []
        self.rewrite = lambda text: text.replace('.tan"', '.tanh"')
        self.cost_after = 1
        self.candidates = []
        """Names of the ops that each has in place of tan."""
        self.changes = []
        """Functions of the text."""

    def optimize(self, text, options, *, file):
        self.append(options)
        self.texts.append(text)
        gain = egsink.FunctionReport(name="main", line=1, cost_before=2, cost_after=self.cost_after)
        candidates = [
            egsink.Candidate(text=text.replace('.tan"', f'.{op}"'), cost=1.5, label=f"with {op}")
            for op in self.candidates[: options.candidates]
        ]
        return egsink.Result(
            text=self.rewrite(text),
            functions=[gain],
            candidates=candidates,
            changes=[found(text) for found in self.changes],
        )


@pytest.fixture
def asked(monkeypatch):
    """Puts a visible change, tan to tanh, in the optimizer's place, and lets no program be tiny."""
    fake = Asked()
    monkeypatch.setattr("egsink.jax._answers.optimize", fake.optimize)
    monkeypatch.setattr("egsink.jax._jaxprs._MOST_TINY_OPS", 0)
    return fake
