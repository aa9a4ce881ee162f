import pytest
from hypothesis import HealthCheck, settings

import gpuaccel

pytest.register_assert_rewrite("support")

# The fixtures set the instruction set and threads, which hold for every example alike.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_report_header():
    isas = ", ".join(gpuaccel.device.info()["supported_isas"])
    return f"gpuaccel: {gpuaccel._core.__file__}; instruction sets: {isas}"


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    for name in ("GPUACCEL_USE_GPU", "PSTA_USE_GPU", "GPUACCEL_ISA", "GPUACCEL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(gpuaccel._runtime, "_warned", set())
    yield
    gpuaccel.set_num_threads(None)


@pytest.fixture(params=gpuaccel.device.info()["supported_isas"])
def isa(request, monkeypatch):
    monkeypatch.setenv("GPUACCEL_ISA", request.param)


@pytest.fixture(params=[1, 5], ids=["one thread", "five threads"])
def threads(request):
    gpuaccel.set_num_threads(request.param)
