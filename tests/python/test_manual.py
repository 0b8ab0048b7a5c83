"""The manual's Python blocks run as they stand."""

import re

import numpy as np
import torch
import torch.nn.functional as F
from support import HERE
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, TensorDataset


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(5, 3)
        self.scale = nn.Parameter(torch.zeros(1))

    def forward(self, x):
        return self.head(x) * self.scale


def test_the_blocks_run(tmp_path):
    root = HERE.parent.parent
    manual = "".join(page.read_text() for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))])
    blocks = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert len(blocks) >= 3
    torch.distributed.init_process_group("gloo", init_method=(tmp_path / "ranks").as_uri(), rank=0, world_size=1)
    try:
        for block in blocks:
            dataset = TensorDataset(torch.randn(70, 5), torch.arange(70) % 3)
            given = {
                "torch": torch,
                "F": F,
                "DataLoader": DataLoader,
                "DistributedDataParallel": DistributedDataParallel,
            }
            given |= {"Network": Network, "model": nn.Linear(5, 3), "x": torch.randn(8, 5), "dataset": dataset}
            given |= {"seed": 1, "epochs": 1, "weight": np.ones((3, 5), "f"), "bias": np.ones(3, "f")}
            exec(block, given)
    finally:
        torch.distributed.destroy_process_group()
