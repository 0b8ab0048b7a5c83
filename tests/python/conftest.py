import subprocess

import pytest
from support import HERE

import samebits.torch as sbt


@pytest.fixture
def enabled():
    sbt.enable()
    yield
    sbt.disable()


@pytest.fixture(scope="session")
def oldest_python():
    """Of an environment with the oldest PyTorch, TensorFlow and the like. It is installed if it is missing."""
    script = 'source .tools/common.sh && need_oldest_python && echo "$python"'
    return subprocess.run(
        ["bash", "-c", script], cwd=HERE.parents[1], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.strip()
