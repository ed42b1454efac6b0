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
