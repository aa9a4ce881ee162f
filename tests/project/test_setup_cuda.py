import runpy

import pytest

from support import ROOT, not_on_windows

SETUP = runpy.run_path(str(ROOT / "setup_cuda.py"))


def test_chosen_architectures_get_ptx_for_the_newest(monkeypatch):
    monkeypatch.setenv("GPUACCEL_CUDA_ARCHS", "9.0; sm_80")
    assert SETUP["architecture_flags"]() == [
        "-gencode=arch=compute_80,code=sm_80",
        "-gencode=arch=compute_90,code=sm_90",
        "-gencode=arch=compute_90,code=compute_90",
    ]


@pytest.mark.parametrize(
    ("name", "function"), [("GPUACCEL_CUDA", "mode"), ("GPUACCEL_CUDA_ARCHS", "architecture_flags")]
)
def test_a_bad_variable_stops_the_build(monkeypatch, name, function):
    monkeypatch.setenv(name, "hopper")
    with pytest.raises(SystemExit, match=f"{name}: expected"):
        SETUP[function]()


@not_on_windows("the kernels are compiled on Linux, and this stand-in is a shell script")
def test_the_reason_for_a_build_without_cuda(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUACCEL_CUDA", "auto")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    with pytest.raises(SETUP["NoCudaError"], match="nvcc was not found"):
        SETUP["find_toolkit"]()
    nvcc = tmp_path / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text("#!/bin/sh\necho 'nvcc fatal : unsupported host compiler'; exit 1\n")
    nvcc.chmod(0o755)
    with pytest.raises(SETUP["NoCudaError"], match="unsupported host compiler"):
        SETUP["find_toolkit"]()
