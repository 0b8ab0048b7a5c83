"""The training example's step beside PyTorch's, on one thread, in turns.

usage: against_pytorch.py STEP_PROGRAM [ROUNDS]
"""

import gzip
import statistics
import subprocess
import sys
import time

import torch
from torch import nn

DATA = "/usr/share/datasets/fashion-mnist/train-"
STEPS = 30
TARGETS = {"ordered": 1.0, "exact": 3.0}


def read(name: str, header: int) -> torch.Tensor:
    with gzip.open(DATA + name) as file:
        return torch.frombuffer(bytearray(file.read()[header:]), dtype=torch.uint8)


class Peer:
    """The same model, clipping and optimiser, in PyTorch's fused form."""

    def __init__(self) -> None:
        self.images = read("images-idx3-ubyte.gz", 16).view(-1, 28, 28)
        self.labels = read("labels-idx1-ubyte.gz", 8).long()
        self.gru = nn.GRU(28, 64, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(64, 10))
        self.parameters = [*self.gru.parameters(), *self.head.parameters()]
        self.optimizer = torch.optim.AdamW(self.parameters, lr=0.01, fused=True)

    def seconds(self) -> float:
        batches = torch.randint(len(self.labels), (STEPS, 64))
        start = time.perf_counter()
        for ids in batches:
            logits = self.head(self.gru(self.images[ids] / 256)[1][0])
            self.optimizer.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(logits, self.labels[ids]))
            nn.utils.clip_grad_norm_(self.parameters, 1.0)
            self.optimizer.step()
        return (time.perf_counter() - start) / STEPS


def main(program: str, rounds: str = "31") -> None:
    torch.set_num_threads(1)
    peer = Peer()
    times: dict[str, list[float]] = {"PyTorch": [], "ordered": [], "exact": []}
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ours:
        assert ours.stdout is not None
        print(f"{ours.stdout.readline().strip()}; PyTorch {torch.__version__}. Medians of {rounds} turns.\n")
        for _ in range(int(rounds)):
            times["PyTorch"].append(peer.seconds())
            for method in TARGETS:
                print(method, STEPS, file=ours.stdin, flush=True)
                times[method].append(float(ours.stdout.readline()))
    print("| step | ms | over PyTorch's | target |\n|---|---|---|---|")
    for name, each in times.items():
        ratio = statistics.median(each) / statistics.median(times["PyTorch"])
        target = f"{TARGETS[name]}{', SHORT' if ratio > TARGETS[name] else ''}" if name in TARGETS else ""
        print(f"| {name} | {1000 * statistics.median(each):.2f} | {ratio:.2f} | {target} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
