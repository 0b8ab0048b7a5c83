"""PyTorch Geometric's GCN, SAGE and GAT, and a heterogeneous model, under torchrun."""

import torch
import torch.distributed as dist
from results import report
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch_geometric.nn import GAT, GCN, GraphSAGE, HeteroConv, Linear, SAGEConv

NODES, WIDTH = 3000, 32


class Heterogeneous(torch.nn.Module):
    def __init__(self):
        super().__init__()
        kinds = [("paper", "cites", "paper"), ("author", "writes", "paper")]
        self.conv = HeteroConv(
            {kind: SAGEConv(WIDTH, 16, aggr) for kind, aggr in zip(kinds, ("mean", "max"), strict=True)}
        )
        self.head = Linear(16, 4)

    def forward(self, x, edges):
        nodes = {"paper": x, "author": x[:100].flip(1)}
        links = {
            ("paper", "cites", "paper"): edges,
            ("author", "writes", "paper"): torch.stack([edges[0] % 100, edges[1]]),
        }
        return self.head(self.conv(nodes, links)["paper"].relu())


dist.init_process_group("gloo")
torch.manual_seed(10 + dist.get_rank())
labels = torch.arange(NODES) % 4
x = torch.randn(NODES, WIDTH) + 0.8 * F.one_hot(labels, WIDTH)
sources = torch.randint(NODES, (10 * NODES,))
edges = torch.stack([sources, (sources + 4 * torch.randint(NODES, sources.shape)) % NODES])
models = {
    "gcn": lambda: GCN(WIDTH, 16, 2, 4, dropout=0.1),
    "sage": lambda: GraphSAGE(WIDTH, 16, 2, 4, norm="batch_norm"),
    "gat": lambda: GAT(WIDTH, 16, 2, 4, heads=2, dropout=0.1),
    "heterogeneous": Heterogeneous,
}
for name, make in models.items():
    model = DistributedDataParallel(make())
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03, weight_decay=5e-4)
    for _ in range(20):
        optimizer.zero_grad()
        out = model(x, edges)
        F.cross_entropy(out, labels).backward()
        optimizer.step()
    if dist.get_rank() == 0:
        report(name, [w.detach() for w in model.parameters()], (out.argmax(1) == labels).float().mean())
dist.destroy_process_group()
