"""The covered operations, each as a function of a batch `x` of (samples, 5, 8) and of some parameters."""

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class Parameters(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.randn(8, 8))
        self.v = nn.Parameter(torch.randn(8))
        self.s = nn.Parameter(torch.randn(()))
        self.row = nn.Parameter(torch.randn(1, 8))
        self.table = nn.Embedding(3, 8, padding_idx=1)
        self.gru = nn.GRU(8, 3, 2, batch_first=True, bidirectional=True)
        self.plain_gru = nn.GRU(8, 8, bias=False)
        self.cell = nn.GRUCell(8, 8)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, 0, batch_first=True)
        self.lstm = nn.LSTM(8, 4, 2, batch_first=True, bidirectional=True, proj_size=3)
        self.plain_lstm = nn.LSTM(8, 8, bias=False)
        self.lstm_cell = nn.LSTMCell(8, 8)
        self.rnn = nn.RNN(8, 3, 2, batch_first=True, bidirectional=True)
        self.conv = nn.Conv1d(5, 10, 4, padding="same", groups=5)
        self.transposed = nn.ConvTranspose2d(5, 3, 2, 2, output_padding=1)
        self.batch_norm = nn.BatchNorm1d(5).eval()


def lengths_of(x):
    return 1 + (x[:, :4, 0] > 0).sum(1)


def packed(network, x):
    out, last = network(pack_padded_sequence(x, lengths_of(x).cpu(), batch_first=True, enforce_sorted=False))
    last = last if isinstance(last, torch.Tensor) else torch.cat(last, 2)
    return torch.cat(
        [pad_packed_sequence(out, batch_first=True, total_length=5)[0].flatten(1), last.transpose(0, 1).flatten(1)], 1
    )


def unrolled_cell(x, p):
    state = p.row.expand(len(x), -1)
    for step in x.unbind(1):
        state = p.cell(step, state)
    return state


def in_place(x, p):
    y = x * 2
    y += p.v
    y.mul_(x).div_(3)
    y[:, 0] = p.row
    y[:, 1, :3] -= p.s
    return F.relu(y, inplace=True)


def heads(x):
    return x.view(len(x), 5, 2, 4).transpose(1, 2)


def attention(x, p, **options):
    return F.scaled_dot_product_attention(heads(x), heads(x @ p.w), heads(x.flip(2)), **options)


def labels_of(x):
    return x[:, 0].argmax(1)


OPERATIONS = {
    "linear": lambda x, p: F.linear(x, p.w, p.v),
    "linear of slices": lambda x, p: F.linear(x, p.w[2:6], bias=p.v.chunk(2)[1]),
    "tied weight": lambda x, p: F.linear(torch.tanh(F.linear(x, p.w)), p.w.t()),
    "matmul": lambda x, p: x @ p.w + x @ p.w.T,
    "weight on the left": lambda x, p: p.w @ x.mT,
    "matrix vector": lambda x, p: torch.mv(x[:, 0], p.v)[:, None] + x @ p.v + p.v @ x.mT,
    "mm": lambda x, p: (
        torch.mm(p.w, x[:, 0].t()).t()
        + torch.addmm(p.v, mat2=p.w, mat1=x[:, 1])
        + torch.addmm(p.row, x[:, 2], p.w, beta=2, alpha=3)
    ),
    "bmm": lambda x, p: torch.baddbmm(p.s, x, x.mT, alpha=0.5).bmm(x),
    "inner": lambda x, p: torch.inner(x, p.w) + torch.tensordot(x, p.w, 1),
    "einsum": lambda x, p: torch.einsum("bti,oi->bto", x, p.w) + torch.einsum("...ti,...si,...sj->...tj", x, x, x),
    "einsum of sums": lambda x, p: torch.einsum("bti,i", [x, p.v]) + torch.einsum("bti->bt", x),
    "arithmetic": lambda x, p: (
        torch.add(x * p.v, p.row, alpha=0.3) - 2 / (1 + x * x) + (1 - x) / (p.s * x).exp() + x / p.v
    ),
    "in place": in_place,
    "fused": lambda x, p: (
        torch.addcmul(x, x, p.v, value=0.7)
        + torch.addcdiv(x, x, p.v, value=0.7)
        + torch.lerp(x, p.v, 0.8)
        + x.lerp(p.v, x.sigmoid())
    ),
    "masks": lambda x, p: (
        (x * (x > 0)).masked_fill(x < -1, 3)
        + torch.where(x > 1, x, 0.5)
        + x.clamp(-1, 1)
        + x.amax(1, True)
        + x.max(2, True)[0].abs()
    ),
    "functions": lambda x, p: (
        x.exp()
        + x.tanh()
        + x.sigmoid()
        + x.erf()
        + x.abs().log()
        + x.abs().sqrt()
        + x.abs().rsqrt()
        + x**3
        + x.square().reciprocal().tanh()
    ),
    "activations": lambda x, p: (
        F.gelu(x) + F.gelu(x, approximate="tanh") + F.silu(x) + F.relu(x) + F.leaky_relu(x, 0.1) + F.relu6(x)
    ),
    "sums": lambda x, p: (
        x.sum(1, keepdim=True) + x.mean((1, 2), True) + torch.sum(x, axis=-1)[..., None] + x.logsumexp(1)[:, None]
    ),
    "statistics": lambda x, p: (
        x.var(1)
        + (x**0).std(1)
        + x.std(1, correction=0)
        + x.norm(dim=1)
        + torch.linalg.vector_norm(x, 1, 1)
        + torch.linalg.norm(x, dim=1)
    ),
    "normalize": lambda x, p: F.normalize(x, dim=-1) + F.normalize(x),
    "softmax": lambda x, p: F.softmax(x, 1) + x.log_softmax(-1),
    "norms": lambda x, p: (
        F.layer_norm(x, [8], p.v, p.w[0]) + F.rms_norm(x, [8], p.v) + F.layer_norm(x, [5, 8], p.w[:5])
    ),
    "embedding": lambda x, p: p.table(x.argmax(2) % 3) * x + F.embedding(x.argmin(2), p.w),
    "indexing": lambda x, p: (
        p.w[x.argmax(2)] * x[:, [4, 0, 2, 1, 3]] + p.v.index_select(0, x.argmin(2).flatten()).view(-1, 5, 1)
    ),
    "expand": lambda x, p: torch.cat([p.row.expand(len(x), 1, 8).exp(), p.v.repeat(len(x), 2, 1), x], 1) * x[:, :1],
    "a parameter for each sample": lambda x, p: (
        torch.stack([p.v] * len(x)) * x[:, 0] + torch.cat([p.w[int(i)][None] for i in labels_of(x)])
    ),
    "gru": lambda x, p: p.gru(x)[0],
    "gru with a learned state": lambda x, p: p.plain_gru(x.transpose(0, 1), p.v.expand(1, len(x), 8).contiguous())[1][
        0
    ],
    "packed gru": lambda x, p: packed(p.gru, x),
    "lstm": lambda x, p: p.lstm(x)[0],
    "time-major lstm": lambda x, p: p.plain_lstm(x.transpose(0, 1))[1][1][0],
    "packed lstm": lambda x, p: packed(p.lstm, x),
    "lstm cell": lambda x, p: torch.cat(p.lstm_cell(x[:, 0], (x[:, 1], x[:, 2])), 1),
    "rnn": lambda x, p: p.rnn(x)[0],
    "packed rnn": lambda x, p: packed(p.rnn, x),
    "convolution": lambda x, p: p.conv(x),
    "transposed convolution": lambda x, p: p.transposed(x.unflatten(2, (2, 4))),
    "batch norm": lambda x, p: p.batch_norm(x),
    "group norm": lambda x, p: F.group_norm(x.mT, 2, p.v, p.w[0]) + F.instance_norm(x.mT, weight=p.v),
    "pooling": lambda x, p: F.max_pool2d(x[:, None] * p.s, 2) + F.avg_pool2d(x[:, None], 3, 2, 1)[..., :2, :],
    "resampling": lambda x, p: F.interpolate((x * p.v)[:, None], (7, 11), mode="bicubic", antialias=True),
    "functions of the table": lambda x, p: F.elu(x * p.v).atan() + F.softplus(x) ** 0.3 + x.sin().cumsum(1),
    "scatter and gather": lambda x, p: (x * p.v).scatter_add(1, (x > 0).long(), x).gather(2, (x > 1).long()),
    "sorting": lambda x, p: (x * p.v).sort(2)[0][..., :3] * x.topk(3)[0],
    "gru cell": unrolled_cell,
    "attention": attention,
    "causal attention": lambda x, p: attention(x, p, is_causal=True, scale=0.3),
    "causal attention to more keys": lambda x, p: F.scaled_dot_product_attention(x[:, :2], x, x, is_causal=True),
    "masked attention": lambda x, p: attention(
        x, p, attn_mask=(torch.arange(5, device=x.device) < lengths_of(x)[:, None])[:, None, None]
    ),
    "biased attention": lambda x, p: attention(x, p, attn_mask=p.w[:5, :5]),
    "grouped attention": lambda x, p: F.scaled_dot_product_attention(
        heads(x), heads(x)[:, :1], heads(x)[:, 1:], enable_gqa=True
    ),
    "transformer": lambda x, p: p.encoder(x),
    "losses": lambda x, p: (
        F.cross_entropy(x[:, 1] @ p.w, labels_of(x), reduction="none", ignore_index=2)[:, None, None]
        + F.mse_loss(x * p.v, x, reduction="none")
    ),
}
