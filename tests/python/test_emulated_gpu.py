"""test_on_gpu.py and the first case, with the bindings' back end for a GPU in the emulator."""

import os
import subprocess
from pathlib import Path

import pytest
from support import HERE, run_python

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def environment():
    if "SAMEBITS_PROGRAMS" not in os.environ:
        pytest.skip("needs the build folder of tests/run python")
    built = Path(os.environ["SAMEBITS_PROGRAMS"])
    subprocess.run(["cmake", "--build", built, "--target", "samebits_python_emulated"], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(built / "examples/python/emulated"), str(HERE)])}


def test_the_tests_for_a_gpu_pass(environment):
    report = run_python("-m", "pytest", "-p", "emulated_gpu", HERE / "test_on_gpu.py", env=environment)
    skipped = [line for line in report.splitlines() if line.startswith("SKIPPED")]
    assert all("streams are not emulated" in line for line in skipped), report


def test_the_first_case_has_the_cpus_digest(environment):
    script = "import emulated_gpu, first_case; assert first_case.is_invariant(2, 1, 'cuda')"
    assert run_python("-c", script, env=environment) == run_python(HERE / "first_case.py")
