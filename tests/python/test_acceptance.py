"""Scripts as people write them give one digest on two ISAs and on 1 and 2 threads, and come close to plain PyTorch."""

import json
import sys

import pytest
import torch
import transformers
from support import HERE, bits, isa_environment, run_python
from torch.utils.data import DataLoader

import samebits as sb
import samebits.torch as sbt

pytestmark = pytest.mark.slow

SCRIPTS = HERE / "scripts"
TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
ISAS = sb.usable_isas()
#: The third has the oldest ISA of the other libraries too. Our portable code is too slow for whole models.
MACHINES = [
    isa_environment(ISAS[0]) | {"OMP_NUM_THREADS": "1"},
    isa_environment(ISAS[min(1, len(ISAS) - 1)]) | {"OMP_NUM_THREADS": "2"},
    isa_environment("portable") | {"SAMEBITS_ISA": ISAS[min(1, len(ISAS) - 1)], "OMP_NUM_THREADS": "1"},
]


def results(python, *command, env):
    """By name, a digest and a measure."""
    settings = {"GLOO_SOCKET_IFNAME": "lo", "KERAS_BACKEND": "", "MKL_DYNAMIC": "FALSE"} | env
    lines = run_python(*command, python=python, env=settings, cwd=SCRIPTS).splitlines()
    found = [json.loads(line.partition("result ")[2]) for line in lines if "result [" in line]
    assert found
    return {name: (digest, measure) for name, digest, measure in found}


def same_everywhere(python, *command, within, machines=MACHINES[:2]):
    first, *others = (results(python, "-m", "samebits", *command, env=machine) for machine in machines)
    assert others == [first] * len(others)
    plain = results(python, *command, env={"KERAS_BACKEND": "torch"})
    assert {name: measure for name, (_, measure) in first.items()} == {
        name: pytest.approx(measure, **within) for name, (_, measure) in plain.items()
    }
    return first


@pytest.mark.parametrize(
    ("needs_oldest", "command"),
    [
        (True, ["tf_keras_cnn.py"]),
        (False, ["keras_on_dask.py"]),
        (True, [*TORCHRUN, "graph_networks.py"]),
        (True, ["trainer_distilbert.py"]),
        (False, ["train_resnet.py"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_it_trains_unchanged(request, needs_oldest, command):
    """The random numbers are others than PyTorch's, so it is the accuracy that comes close."""
    python = request.getfixturevalue("oldest_python") if needs_oldest else sys.executable
    assert all(accuracy > 0.85 for _, accuracy in same_everywhere(python, *command, within={"abs": 0.1}).values())


def test_augmentations_run_in_loader_workers():
    same_everywhere(sys.executable, "augmentations.py", within={"rel": 0.2}, machines=MACHINES)


def test_seeded_augmentations_do_not_depend_on_the_workers(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    for data in __import__("augmentations").datasets().values():
        loaders = [DataLoader(sbt.SeededDataset(data, 1), 8, num_workers=workers) for workers in (0, 1, 2)]
        first, *others = ([bits(x) for x, _ in loader] for loader in loaders)
        assert others == [first, first]


def test_published_models_give_a_sample_the_same_bits_alone_and_batched():
    found = same_everywhere(sys.executable, "published_models.py", within={"rel": 1e-4})
    alone = {name.removesuffix(", alone"): each for name, each in found.items() if name.endswith(", alone")}
    assert len(alone) == 12
    assert alone == {name: found[name] for name in alone}
    in_a_block = "import runpy, samebits.torch\nwith samebits.torch.invariant(): runpy.run_path('published_models.py')"
    assert results(sys.executable, "-c", in_a_block, env=MACHINES[0]) == found


def test_inside_batch_a_sample_is_given_the_same_tokens_alone_and_batched():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    prompts = torch.tensor([[464, 976, 10340], [32, 2160, 8338], [464, 976, 10340]])

    def sampled(ids):
        with sbt.invariant(), sbt.batch(ids, 3, 0):
            return model.generate(prompts[ids], do_sample=True, max_new_tokens=8, min_new_tokens=8).tolist()

    together = sampled([0, 1, 2])
    assert together == [sampled([i])[0] for i in range(3)]
    assert together[0] != together[2]


def test_an_image_that_one_isa_compresses_another_decodes(oldest_python, tmp_path):
    steps = zip(("compress", "decompress", "decompress"), MACHINES, strict=True)
    first, *others = (
        results(oldest_python, "-m", "samebits", "compress_image.py", step, tmp_path / "coded", env=machine)
        for step, machine in steps
    )
    assert others == [first, first]
    assert first["image"][1] == 0
    plain = results(oldest_python, "compress_image.py", "compress", tmp_path / "plain", env={})
    assert first["stream"][1] == pytest.approx(plain["stream"][1], rel=0.2)


def survey(python, *options, env):
    return json.loads(run_python(HERE / "opinfo_survey.py", *options, python=python, env=env).splitlines()[-1])


def digests(report):
    return {name: [each.get("forward digest"), each.get("backward digest")] for name, each in report.items()}


@pytest.mark.parametrize("version", ["newest", "oldest"])
def test_pytorchs_own_samples_are_right_or_refused(request, version):
    python = sys.executable if version == "newest" else request.getfixturevalue("oldest_python")
    report = survey(python, env=MACHINES[0])
    for direction, least in (("forward", 500), ("backward", 380)):
        verdicts = {name: each.get(direction) for name, each in report.items()}
        assert {name: each for name, each in verdicts.items() if each not in ("whole", "refused", None)} == {}
        assert list(verdicts.values()).count("whole") >= least
    for machine in (MACHINES[1], isa_environment("portable")):
        assert digests(survey(python, "--digests", env=machine)) == digests(report)


def test_the_quick_tests_pass_on_the_oldest_pytorch(oldest_python):
    names = ["enable", "invariant", "backward", "operations", "layouts", "padding", "pinned", "unusual_tensors"]
    names += ["optimizer_options", "launcher", "training", "contract_torch", "release_0_2", "release_0_3", "pickles"]
    chosen = [HERE / f"test_{name}.py" for name in names]
    run_python("-m", "pytest", *chosen, "-m", "not slow", "-k", "not manuals_list", python=oldest_python)
