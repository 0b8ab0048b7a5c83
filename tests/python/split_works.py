"""Models as their libraries publish them, with data, for training with any split of the batch."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional as F

import samebits as sb
import samebits.torch as sbt


class Work(NamedTuple):
    model: nn.Module
    samples: int
    #: From the model and the ids of some samples: a function that gives their loss, and what `batch` needs to know.
    prepare: Callable
    has_micro_batches: bool = True


def drawn(purpose, *shape):
    """The same on every CPU, unlike PyTorch's."""
    return sb.random.normal(sb.random.Stream(1, purpose), 0, torch.empty(1, torch.Size(shape).numel())).view(shape)


def integers(bound, *shape):
    return torch.randint(bound, shape, generator=torch.Generator().manual_seed(bound))


def made(make):
    torch.manual_seed(0)
    sbt.enable()
    try:
        return make().train()
    finally:
        sbt.disable()


LENGTHS = torch.tensor([9, 4, 12, 1, 7, 12, 3, 6])


def padded(vocabulary, ids, lengths=LENGTHS):
    """To the longest of these samples. An empty micro-batch gets one sample that does not count."""
    steps = int(lengths[ids].max())
    mask = (torch.arange(steps) < lengths[ids, None]).long()
    return (1 + integers(vocabulary - 1, len(lengths), int(lengths.max())))[ids, :steps] * mask, mask


def language_model(make, shifts=1):
    def prepare(model, ids):
        tokens, mask = padded(50, ids)
        labels = tokens.masked_fill(mask == 0, -100)
        count = int((LENGTHS - shifts).sum())
        return lambda: model(input_ids=tokens, attention_mask=mask, labels=labels).loss, {"tokens": count}

    return Work(made(make), len(LENGTHS), prepare)


def gpt2():
    from transformers import GPT2Config, GPT2LMHeadModel

    return language_model(
        lambda: GPT2LMHeadModel(
            GPT2Config(vocab_size=50, n_positions=16, n_embd=24, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0)
        )
    )


SMALL = {"vocab_size": 50, "hidden_size": 24, "intermediate_size": 40, "num_hidden_layers": 2, "num_attention_heads": 4}


def llama():
    from transformers import LlamaConfig, LlamaForCausalLM

    return language_model(lambda: LlamaForCausalLM(LlamaConfig(**SMALL, num_key_value_heads=2, attention_dropout=0.1)))


def bert():
    from transformers import BertConfig, BertForMaskedLM

    return language_model(lambda: BertForMaskedLM(BertConfig(**SMALL, max_position_embeddings=16)), shifts=0)


def t5():
    from transformers import T5Config, T5ForConditionalGeneration

    config = T5Config(vocab_size=50, d_model=16, d_kv=8, d_ff=24, num_layers=2, num_heads=2, decoder_start_token_id=0)
    return language_model(lambda: T5ForConditionalGeneration(config), shifts=0)


def distilbert():
    from transformers import AutoModelForSequenceClassification

    def prepare(model, ids):
        tokens, mask = padded(20000, ids, 20 + LENGTHS)
        return lambda: model(tokens, mask, labels=ids % 2).loss, {}

    model = made(lambda: AutoModelForSequenceClassification.from_pretrained("distilbert/distilbert-base-uncased"))
    return Work(model, len(LENGTHS), prepare)


def classifier(make, x, classes, has_micro_batches=True):
    def prepare(model, ids):
        return lambda: F.cross_entropy(model(x[ids].to(next(model.parameters()).dtype)), ids % classes), {}

    return Work(made(make), len(x), prepare, has_micro_batches)


def resnet18():
    from torchvision.models import resnet18

    return classifier(resnet18, drawn("images", 8, 3, 64, 64), 1000, has_micro_batches=False)


def batch_norms():
    """With two samples, a rank of three has none, and the others have one value of a channel."""

    def make():
        images = nn.Conv2d(3, 5, 3), nn.BatchNorm2d(5), nn.ReLU(), nn.Flatten()
        return nn.Sequential(*images, nn.Linear(45, 7), nn.BatchNorm1d(7), nn.Linear(7, 3))

    return classifier(make, drawn("images", 2, 3, 5, 5), 3, has_micro_batches=False)


class Sharing(nn.Module):
    """Each kind of tensor that all samples share."""

    def __init__(self):
        super().__init__()
        normalized = nn.utils.parametrizations.weight_norm
        self.conv = normalized(nn.Conv1d(6, 6, 3, padding=1))
        self.lstm = normalized(nn.LSTM(6, 8, batch_first=True), "weight_hh_l0")
        self.positions = nn.Embedding(5, 6)
        self.norm = nn.LayerNorm(6)
        self.head = nn.Linear(3, 3)
        self.gate = nn.Parameter(torch.randn(1, 1, 8))
        self.classes = nn.Parameter(torch.randn(3, 8))
        self.log_scale = nn.Parameter(torch.tensor(0.3))

    def forward(self, x):
        where = self.positions(torch.arange(5)[None])
        x = (x + where) * self.norm(where) + where * self.log_scale.exp() + self.positions(torch.arange(5) // 2)
        x = self.lstm(self.conv(x.mT).mT)[0] * self.gate.sigmoid()
        unit = F.normalize(self.classes)
        return self.head((x[:, -1] + unit[(x[:, 0, 0] > 0).long()]) @ unit.T * self.log_scale.exp())


def sharing():
    work = classifier(Sharing, drawn("steps", 7, 5, 6), 3)

    def prepare(model, ids):
        loss, _ = work.prepare(model, ids)
        weights = [w for w in model.parameters() if w.dim() > 1]
        return lambda: loss() + sbt.once(0.01 * sum(w.square().sum() for w in weights)), {}

    return work._replace(prepare=prepare)


class MeanOfNeighbours(nn.Module):
    """GraphSAGE in PyTorch's own operations."""

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(12, 6), nn.Linear(12, 6)])

    def forward(self, x, edges):
        degrees = torch.bincount(edges[1], minlength=len(x)).clamp(min=1)[:, None]
        for layer in self.layers:
            total = torch.zeros_like(x).index_add(0, edges[1], F.dropout(x[edges[0]], 0.1, self.training))
            x = F.dropout(layer(torch.cat([x, total / degrees], 1)).relu(), 0.2, self.training)
        return x


NODES = torch.tensor([5, 1, 9, 3, 7, 2, 11])


def graphs(make):
    def prepare(model, ids):
        sizes = NODES[ids]
        owners = torch.arange(len(ids)).repeat_interleave(sizes)
        x = torch.cat([drawn(f"nodes {i}", int(NODES[i]), 6) for i in ids.tolist()]).to(next(model.parameters()).dtype)
        firsts = (sizes.cumsum(0) - sizes).tolist()
        edges = torch.cat([first + integers(n, 2, 3 * n) for first, n in zip(firsts, sizes.tolist(), strict=True)], 1)

        def loss():
            pooled = x.new_zeros(len(ids), 6).index_add(0, owners, model(x, edges))
            return F.cross_entropy(pooled / sizes[:, None], ids % 6)

        return loss, {"rows": [owners, owners[edges[0]]]}

    return Work(made(make), len(NODES), prepare)


def neighbours():
    return graphs(MeanOfNeighbours)


def graphsage():
    from torch_geometric.nn import GraphSAGE

    return graphs(lambda: GraphSAGE(6, 16, 3, 6, dropout=0.3))


def gat():
    from torch_geometric.nn import GAT

    return graphs(lambda: GAT(6, 16, 2, 6, heads=2, dropout=0.3, add_self_loops=False))
