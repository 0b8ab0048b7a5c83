"""The package as pip builds it, outside the checkout. With nvcc, that has the CUDA back end."""

import shutil
import subprocess

import pytest
from support import HERE, run_python

ROOT = HERE.parents[1]
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_package_runs_the_first_case(way, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*"))
    if way == "wheel":
        run_python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source / "examples/python")
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
            subprocess.run(["git", *command.split()], cwd=source, check=True, capture_output=True)
        package = f"git+{source.as_uri()}#subdirectory=examples/python"
    run_python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", package)
    shutil.rmtree(source)
    installed = {"env": {"PYTHONPATH": str(tmp_path / "site")}, "cwd": tmp_path}
    assert run_python(shutil.copy(HERE / "first_case.py", tmp_path), **installed) == run_python(HERE / "first_case.py")
    assert (
        run_python("-c", "import samebits; print(samebits.has_cuda)", **installed)
        == f"{shutil.which('nvcc') is not None}\n"
    )
    assert (tmp_path / "site/samebits/_core.pyi").exists()
