"""The package as pip builds it, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from support import HERE, run_python

ROOT = HERE.parents[1]
pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*"))


def install_and_run(package, folder):
    """Returns whether it has the CUDA back end."""
    run_python("-m", "pip", "install", "--no-deps", "--target", folder / "site", package)
    shutil.rmtree(folder / "source", ignore_errors=True)
    installed = {"env": {"PYTHONPATH": str(folder / "site")}, "cwd": folder}
    assert run_python(shutil.copy(HERE / "first_case.py", folder), **installed) == run_python(HERE / "first_case.py")
    script = folder / "script.py"
    script.write_text("import torch\ntorch.manual_seed(1)\nprint(torch.nn.Linear(300, 2)(torch.randn(300)).tolist())\n")
    launched = ("-m", "samebits", script)
    assert run_python(*launched, **installed) == run_python(*launched)
    assert (folder / "site/samebits/_core.pyi").exists()
    return run_python("-c", "import samebits; print(samebits.has_cuda)", **installed) == "True\n"


def test_the_git_url_installs(source, tmp_path):
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
        subprocess.run(["git", *command.split()], cwd=source, check=True, capture_output=True)
    has_cuda = install_and_run(f"git+{source.as_uri()}#subdirectory=examples/python", tmp_path)
    assert has_cuda == (shutil.which("nvcc") is not None)


def test_an_sdist_builds_alone_into_a_wheel_that_can_be_handed_on(source, tmp_path):
    run_python("-m", "build", "--sdist", "--outdir", tmp_path, source / "examples/python")
    shutil.rmtree(source)
    (sdist,) = tmp_path.glob("*.tar.gz")
    without_cuda = "--config-settings=cmake.define.SAMEBITS_PYTHON_CUDA=OFF"
    run_python("-m", "pip", "wheel", "--no-deps", without_cuda, "--wheel-dir", tmp_path, sdist)
    (wheel,) = tmp_path.glob("*.whl")
    assert ("-cp312-abi3-" in wheel.name) == (sys.version_info >= (3, 12))
    with_patchelf = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    run_python("-m", "auditwheel", "repair", "--wheel-dir", tmp_path / "repaired", wheel, env=with_patchelf)
    (repaired,) = (tmp_path / "repaired").glob("*manylinux*.whl")
    assert not install_and_run(repaired, tmp_path)
