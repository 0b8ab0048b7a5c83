"""sentence-transformers/all-MiniLM-L6-v2, unchanged, through transformers."""

import pytest
import torch
from support import HERE, bits, isa_environment, run_python
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

import samebits as sb
from samebits.torch import freeze, invariant

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = [
    "The same bits everywhere.",
    "Yes.",
    "A sum depends on the order of its terms, and a batch changes that order. " * 4,
    "Padding must not matter at all.",
]


def load():
    return AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME)


def embed(tokenizer, model, sentences):
    tokens = tokenizer(sentences, padding=True, return_tensors="pt")
    states = model(**tokens)[0]
    mask = tokens["attention_mask"].unsqueeze(-1).expand(states.size()).float()
    return F.normalize(torch.sum(states * mask, 1) / torch.clamp(mask.sum(1), min=1e-9), p=2, dim=1)


def digest():
    parts = load()
    with invariant():
        return sb.digest(embed(*parts, SENTENCES[:2]))


@pytest.fixture(scope="module")
def parts():
    try:
        return load()
    except OSError as error:
        pytest.skip(f"{NAME} cannot be downloaded: {error}")


def test_an_embedding_has_the_same_bits_alone_and_in_any_padded_batch(parts):
    with invariant():
        alone = torch.cat([embed(*parts, [sentence]) for sentence in SENTENCES])
        assert bits(embed(*parts, SENTENCES)) == bits(alone)
        freeze(parts[1])
        with torch.inference_mode():
            assert bits(embed(*parts, [SENTENCES[3], SENTENCES[1]])) == bits(alone[[3, 1]])
    torch.testing.assert_close(alone, embed(*parts, SENTENCES), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "isa", [*(pytest.param(isa, marks=pytest.mark.slow) for isa in sb.usable_isas()[:-1]), "portable"]
)
def test_an_embedding_has_the_same_bits_on_every_isa(parts, isa):
    found = run_python("-c", "import test_minilm; print(test_minilm.digest())", env=isa_environment(isa), cwd=HERE)
    assert int(found) == digest()
