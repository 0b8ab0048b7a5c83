"""A training step under enable(), beside plain PyTorch: its time, and the peak memory of a process. usage: [NAME]"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional as F
from turns import beside, medians, seconds, start

from samebits.torch import disable, enable

TURNS = 7
Step = Callable[[], object]


def step_of(optimizer: torch.optim.Optimizer, loss: Callable[[], torch.Tensor]) -> Step:
    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def distilbert() -> Step:
    """8 x 64 tokens, with AdamW."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        "distilbert/distilbert-base-uncased"
    ).train()
    ids, labels = torch.randint(1000, 20000, (8, 64)), torch.arange(8) % 2
    mask = (torch.arange(64) < 64 - torch.arange(8)[:, None]).long()
    return step_of(torch.optim.AdamW(model.parameters(), 1e-5), lambda: model(ids, mask, labels=labels).loss)


def resnet() -> Step:
    """8 images of 224 x 224, with momentum."""
    import torchvision

    model, x, labels = torchvision.models.resnet18(), torch.randn(8, 3, 224, 224), torch.arange(8)
    return step_of(torch.optim.SGD(model.parameters(), 1e-3, 0.9), lambda: F.cross_entropy(model(x), labels))


def keras_mlp() -> Step:
    """784, 256, 128 and 10 units, 64 samples, with Adam."""
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    dense = keras.layers.Dense
    model = keras.Sequential([keras.Input((784,)), dense(256, "relu"), dense(128, "relu"), dense(10, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    x, labels = torch.randn(64, 784), torch.arange(64) % 10
    return lambda: model.train_on_batch(x, labels)


#: With the target for its time.
WORKS = {"DistilBERT": (distilbert, 1.3), "ResNet-18": (resnet, 1.3), "Keras MLP": (keras_mlp, 1.5)}


def peak_memory(name: str, side: str) -> int:
    return int(subprocess.run([sys.executable, __file__, name, side], capture_output=True, check=True).stdout)


def race(name: str) -> None:
    memory = peak_memory(name, "enabled") / peak_memory(name, "plain")
    make, target = WORKS[name]
    step = make()
    step()
    calls = max(1, int(0.2 / seconds(step)))

    def enabled() -> float:
        enable()
        try:
            return seconds(step, calls)
        finally:
            disable()

    plain, ours = medians([lambda: seconds(step, calls), enabled], TURNS)
    print(f"| {name} | {1e3 * plain:.1f} | {beside(ours / plain, target)} | {beside(memory, 1.1)} |", flush=True)


def print_peak_memory(name: str, side: str) -> None:
    torch.set_num_threads(1)
    if side == "enabled":
        enable()
    seconds(WORKS[name][0](), 3)
    # Unlike ru_maxrss, it does not start at the parent's.
    print(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__" and len(sys.argv) == 3:
    print_peak_memory(*sys.argv[1:])
elif __name__ == "__main__":
    start()
    print("| a step, over plain PyTorch's (target) | plain, ms | time | peak memory |\n|---|---|---|---|")
    for chosen in sys.argv[1:] or WORKS:
        race(chosen)
