"""The language and compression examples: on a tiny model of random weights, and on the published SmolLM2."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import HERE

EXAMPLE = HERE.parents[1] / "examples" / "language"
PROGRAM = str(Path(os.environ.get("SAMEBITS_PROGRAMS", "")) / "examples" / "language")
CROSS_TOOLS = ("aarch64-linux-gnu-g++", "qemu-aarch64")
ODD_BYTES = b"Plain words, plain words.\r\n\xff\x00\xfe caf\xc3\xa9 <s> \xe6\x97\xa5\xe6\x9c"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import tokenizers
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 300, "num_attention_heads": 6, "num_key_value_heads": 2}
    config = transformers.MistralConfig(
        vocab_size=200, num_hidden_layers=2, sliding_window=9, initializer_range=0.1, eos_token_id=None, **sizes
    )
    transformers.MistralForCausalLM(config).bfloat16().save_pretrained(folder)
    words = tokenizers.Tokenizer(tokenizers.models.BPE({chr(32 + i): i for i in range(200)}, []))
    words.decoder = tokenizers.decoders.Fuse()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)
    return folder


def write(folder, out, *tokens):
    return subprocess.run([PROGRAM, "write", folder, "30", out, *tokens], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("prompt", [["5"], ["5", "199", "0", "5"]])
def test_every_schedule_gives_one_digest_close_to_pytorch(tiny, tmp_path, prompt):
    import transformers

    done = write(tiny, tmp_path / "logits.npy", *prompt)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("the same logits every way\n")
    assert "speculatively" in done.stdout
    tokens = [*prompt, *(line.split()[1] for line in done.stdout.splitlines() if line.startswith("token "))]
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny, dtype=torch.float32)
    expected = model(torch.tensor([list(map(int, tokens))])).logits[0].detach()
    np.testing.assert_allclose(np.load(tmp_path / "logits.npy"), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "token", "message"),
    [
        ({}, "200", "token 200 is out of range"),
        ({"hidden_act": "gelu"}, "1", 'hidden_act is "gelu", which is not implemented'),
        ({"rope_parameters": {"rope_type": "yarn"}}, "1", 'rope_type is "yarn"'),
        ({"rope_scaling": {"factor": 2}}, "1", "rope_scaling is"),
        ({"attention_bias": True}, "1", "attention_bias is true"),
        ({"num_key_value_heads": 4}, "1", "num_key_value_heads must divide"),
        ({"num_hidden_layers": 1}, "1", "the weights hold model.layers.1."),
        ({"max_position_embeddings": 8}, "1", "but the model takes 8"),
    ],
)
def test_what_the_example_lacks_is_refused_by_name(tiny, tmp_path, change, token, message):
    folder = shutil.copytree(tiny, tmp_path / "model")
    (folder / "config.json").write_text(json.dumps(json.loads((tiny / "config.json").read_text()) | change))
    done = write(folder, tmp_path / "logits.npy", token)
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "logits.npy").exists()


@pytest.fixture
def compressor(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    import compress_text

    return compress_text


@pytest.mark.parametrize("data", [b"", ODD_BYTES, ODD_BYTES * 25], ids=["empty", "odd bytes", "two passages"])
def test_any_bytes_come_back_on_another_isa(tiny, compressor, data):
    model = compressor.Model(PROGRAM, tiny)
    assert compressor.decode(model, compressor.encode(model, data, "best"), "second") == data


def test_a_damaged_file_or_another_model_is_an_error(tiny, compressor):
    model = compressor.Model(PROGRAM, tiny)
    packed = compressor.encode(model, ODD_BYTES, "best")
    for damaged in (packed[:-1], packed[:9], packed[:40] + bytes([packed[40] ^ 1]) + packed[41:]):
        with pytest.raises(ValueError, match="it is damaged"):
            compressor.decode(model, damaged, "best")
    with pytest.raises(ValueError, match="not made by this program"):
        compressor.decode(model, ODD_BYTES, "best")
    model.digest = bytes(8)
    with pytest.raises(ValueError, match="another model"):
        compressor.decode(model, packed, "best")


@pytest.mark.slow
def test_smollm2_answers_and_compresses(tmp_path):
    answer = subprocess.check_output(
        [sys.executable, EXAMPLE / "chat.py", PROGRAM, "What is the capital of France?"], text=True
    )
    assert "Paris" in answer
    assert "the same logits every way" in answer
    (tmp_path / "text").write_bytes((HERE.parents[1] / "README.md").read_bytes()[:1000] + ODD_BYTES)
    report = subprocess.check_output(
        [sys.executable, EXAMPLE / "compress_text.py", PROGRAM, tmp_path / "text"], text=True
    )
    assert "it is the same file" in report


@pytest.mark.slow
@pytest.mark.skipif(not all(map(shutil.which, CROSS_TOOLS)), reason="needs the tools that tests/run matrix installs")
def test_smollm2_has_the_same_probabilities_on_aarch64(tmp_path, compressor):
    compiler, emulator = CROSS_TOOLS
    include = f"-I{HERE.parents[1] / 'include'}"
    program = tmp_path / "language"
    flags = ["-std=c++20", "-O1", "-static", include, "-idirafter/usr/include"]
    subprocess.run([compiler, *flags, EXAMPLE / "main.cpp", "-o", program], check=True)
    arguments = ["predict", compressor.folder_of(compressor.DEFAULT_MODEL), "best", "2", "8"]
    request = np.array([2, 1, 4093, 1, 198], np.int64).tobytes()
    here, there = (
        subprocess.check_output([*run, *arguments], input=request) for run in ([PROGRAM], [emulator, program])
    )
    assert len(here) == 3 * 49152 * 4
    assert here == there
