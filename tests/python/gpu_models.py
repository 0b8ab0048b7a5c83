"""Small models for a GPU. Each function gives a module, a function of that and the inputs, and the inputs."""

import pytest
import torch
from torch import nn


def run_plainly(model, *inputs):
    return model(*inputs)


def convolutional_network():
    """It needs PyTorch alone."""
    layers = (
        *(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)),
        *(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.GroupNorm(2, 8), nn.ConvTranspose2d(8, 4, 2, 2), nn.Dropout()),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 5)),
    )
    return nn.Sequential(*layers).to(memory_format=torch.channels_last), run_plainly, torch.randn(2, 3, 20, 20)


def resnet18():
    model = pytest.importorskip("timm").create_model("resnet18", channels=(8, 16, 16, 32), zero_init_last=False)
    return model, run_plainly, torch.randn(2, 3, 32, 32)


def lstm():
    return nn.LSTM(12, 20, 2, batch_first=True, bidirectional=True), lambda m, x: m(x)[0], torch.randn(3, 7, 12)


def language_model(kind, dtype, **sizes):
    transformers = pytest.importorskip("transformers")
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, vocab_size=50, **sizes))
    mask = (torch.arange(9) < torch.tensor([[9], [4]])).long()
    return model.to(dtype), lambda m, ids, mask: m(ids, attention_mask=mask)[0], torch.randint(50, (2, 9)), mask


def graph_layer():
    """With PyTorch Geometric's scatters for a softmax over each node's edges, and for a mean."""

    def run(linear, x, edges):
        messages = linear(x).index_select(0, edges[0])
        targets = edges[1, :, None].expand_as(messages)
        largest = x.new_zeros(x.shape).scatter_reduce_(0, targets, messages, "amax", include_self=False)
        weights = (messages - largest[edges[1]]).exp()
        totals = x.new_zeros(x.shape).scatter_add_(0, targets, weights * messages)
        counts = x.new_zeros(len(x)).scatter_add_(0, edges[1], x.new_ones(len(messages)))
        return totals / counts.clamp(min=1)[:, None]

    return nn.Linear(6, 6), run, torch.randn(10, 6), torch.randint(10, (2, 40))


SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
MODELS = {
    "a convolutional network": convolutional_network,
    "ResNet-18": resnet18,
    "an LSTM": lstm,
    "BERT": lambda: language_model("bert", torch.float32, **SIZES),
    "GPT-2": lambda: language_model("gpt2", torch.float32, **SIZES),
    "Llama in bfloat16": lambda: language_model("llama", torch.bfloat16, num_key_value_heads=1, **SIZES),
    "a graph layer": graph_layer,
}
