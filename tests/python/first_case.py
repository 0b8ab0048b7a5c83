"""A GRU and a linear layer, one sample at a time and batched. usage: first_case.py [DEVICE]"""

import sys

import torch
from torch import nn

import samebits.torch


def is_invariant(hidden, steps, device="cpu"):
    torch.manual_seed(0)
    gru, head = nn.GRU(256, hidden, batch_first=True), nn.Linear(hidden, 4)
    x = torch.randn(32, steps, 256)

    def run(x):
        return head(gru(x, torch.zeros(1, len(x), hidden, device=x.device))[0])

    plain = run(x)
    gru, head, x = gru.to(device), head.to(device), x.to(device)
    with samebits.torch.invariant():
        batched = run(x)
        alone = torch.cat([run(sample[None]) for sample in x])
    assert batched.requires_grad
    torch.testing.assert_close(batched.cpu(), plain, atol=1e-5, rtol=0)
    print(f"{samebits.digest(batched.detach().cpu()):016x}")
    return torch.equal(batched, alone)


if __name__ == "__main__":
    assert is_invariant(2, 1, *sys.argv[1:])
