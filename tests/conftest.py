import pytest
from hypothesis import HealthCheck, Phase, settings

_COMMON = {
    "deadline": None,
    "database": None,
    "derandomize": True,
    "suppress_health_check": list(HealthCheck),
    # The draws are seeds; egsink's own shrinker reduces a failing program.
    "phases": [Phase.explicit, Phase.generate],
}
settings.register_profile("quick", max_examples=1, **_COMMON)
settings.register_profile("long", max_examples=50, **_COMMON)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_real_cache(tmp_path_factory):
    """Keeps every test, and every process that one starts, out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("EGSINK_NO_CACHE", raising=False)
        yield
