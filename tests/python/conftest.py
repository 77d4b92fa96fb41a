"""Settings shared by the Python tests."""

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support", "reference", "invariance")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
