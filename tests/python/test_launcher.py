"""`python -m samebits`."""

import os
import subprocess
import sys

import pytest
import torch
from support import run_python

import samebits as sb

SCRIPT = """\
import multiprocessing, sys

def digest():
    import torch
    return (torch.arange(1000) / 100).tanh().numpy().tobytes().hex()

def uncovered():
    import torch
    torch.ones(1).i0()

if __name__ == "__main__":
    assert "torch" not in sys.modules
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        spawned = pool.apply_async(digest)
        print(sys.argv[1:], digest(), spawned.get())
    child = multiprocessing.get_context("fork").Process(target=uncovered)
    child.start()
    child.join()
    import torch
    torch.fft.rfft(torch.ones(4))
    sys.exit(7)
"""


def launch(*arguments, python=sys.executable, env=None, **options):
    environment = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"} | (env or {})
    command = [python, "-m", "samebits", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False, **options)


def test_a_script_and_its_children_are_covered_and_the_report_has_their_lines(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = launch("--report", "script.py", "--report", "a b", cwd=tmp_path)
    expected = sb.tanh(torch.arange(1000) / 100).numpy().tobytes().hex()
    assert (done.returncode, done.stdout) == (7, f"['--report', 'a b'] {expected} {expected}\n"), done.stderr
    assert f"aten.i0.default, at {tmp_path}/script.py:9\n" in done.stderr
    assert f"aten._fft_r2c.default, at {tmp_path}/script.py:20\n" in done.stderr


def test_a_module_stops_at_what_is_not_covered(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('the usual one')")
    (tmp_path / "tool.py").write_text(
        "import samebits.torch, torch\nprint(torch.tensor([1e30, 1, -1e30]).sum().item())\ntorch.ones(1).i0()"
    )
    done = launch("--method", "exact", "-m", "tool", env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})
    assert (done.returncode, done.stdout) == (1, "the usual one\nthe usual one\n1.0\n")
    assert "UnsupportedError: samebits does not cover aten.i0.default" in done.stderr


@pytest.mark.parametrize("arguments", [[], ["-m"], ["--method", "kahan", "x.py"], ["--method"], ["--quick", "x.py"]])
def test_a_wrong_command_gets_the_usage(arguments):
    done = launch(*arguments)
    assert done.returncode == 2
    assert run_python("-m", "samebits", "--help") in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("message", "code", "backend"),
    [
        ("Keras on its tensorflow back end", "import keras", "tensorflow"),
        ("Keras on its jax back end", "import os; os.environ['KERAS_BACKEND'] = 'jax'; import keras", ""),
        ("a model on TensorFlow's engine", "import tensorflow as tf; tf.Variable(0); tf.Variable([1.0])", ""),
        ("a model on JAX's engine", "import jax.numpy as jnp; jnp.ones((2, 2)) @ jnp.ones((2, 2))", ""),
    ],
)
def test_another_engine_is_an_error(oldest_python, tmp_path, message, code, backend):
    (tmp_path / "script.py").write_text(code)
    done = launch("script.py", python=oldest_python, cwd=tmp_path, env={"KERAS_BACKEND": backend})
    assert done.returncode == 1
    assert f"UnsupportedError: samebits does not cover {message}" in done.stderr


@pytest.mark.slow
def test_it_says_that_it_chose_the_back_end(tmp_path):
    (tmp_path / "script.py").write_text("import keras; print(keras.backend.backend())")
    chosen, given = (launch("script.py", cwd=tmp_path, env={"KERAS_BACKEND": backend}) for backend in ("", "torch"))
    assert chosen.stdout == given.stdout == "torch\n"
    assert "PyTorch back end" in chosen.stderr
    assert "PyTorch back end" not in given.stderr


@pytest.mark.parametrize(("seed", "warnings"), [("1", 1), pytest.param("dist.get_rank()", 0, marks=pytest.mark.slow)])
def test_ranks_that_share_a_seed_are_warned_once(tmp_path, seed, warnings):
    (tmp_path / "script.py").write_text(
        "import torch, torch.distributed as dist\ndist.init_process_group('gloo')\n"
        f"torch.manual_seed({seed})\nfor _ in range(3): torch.dropout(torch.ones(9), 0.5, True)\n"
        "dist.barrier()\ndist.destroy_process_group()"
    )
    ranks = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    done = launch(*ranks, "script.py", cwd=tmp_path, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("torch.manual_seed(seed + torch.distributed.get_rank())") == warnings


@pytest.mark.slow
def test_a_dask_worker_takes_no_number_from_a_tasks_generator(tmp_path):
    (tmp_path / "script.py").write_text(
        "import random, time\nfrom dask.distributed import Client\n"
        "def waits():\n    state = random.getstate()\n    time.sleep(4)\n    return state == random.getstate()\n"
        "if __name__ == '__main__':\n    with Client(n_workers=1, dashboard_address=None) as client:\n"
        "        print(client.submit(waits).result())"
    )
    assert launch("script.py", cwd=tmp_path).stdout == "True\n"
