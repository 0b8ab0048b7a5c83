"""The language example beside llama.cpp on the same weights, in turns. usage: PROGRAM LLAMA_BENCH [THREADS...]"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TURNS = 3
# The work, its tokens, llama.cpp's weights, and the target if there is one.
ROWS = [
    ("decode", 128, "bf16", 1.0),
    ("decode", 2048, "bf16", 1.0),
    ("prompt", 512, "f32", 1.0),
    ("prompt", 512, "bf16", 0),
]


def write_gguf(folder: Path, path: Path, kind: str) -> None:
    """Without a tokenizer, and with the rotary pairs in Hugging Face's order, neither of which changes a time."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        theirs = str(names.get_name(name, try_suffixes=[".weight"]))
        if kind == "bf16" and tensor.dim() == 2:
            writer.add_tensor(theirs, tensor.view(torch.uint8).numpy(), raw_dtype=gguf.GGMLQuantizationType.BF16)
        else:
            writer.add_tensor(theirs, tensor.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def ours(program: str, folder: Path, work: str, threads: int, tokens: int) -> float:
    return float(subprocess.check_output([program, folder], input=f"{work} {threads} {tokens}\n", text=True))


def peak_bytes(program: str, folder: Path) -> int:
    """Of a short text, whose cache is small. A child of its own keeps this process out of the count."""
    with subprocess.Popen([program, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        print("decode 2 128", file=child.stdin, flush=True)
        child.stdout.readline()
        lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))


def theirs(program: str, path: Path, work: str, threads: int, tokens: int, flash: str) -> float:
    sizes = ["-p", "0", "-n", "32", "-d", str(tokens)] if work == "decode" else ["-p", str(tokens), "-n", "0"]
    command = [program, "-m", str(path), "-t", str(threads), "-fa", flash, "-r", "1", "-o", "json", *sizes]
    return float(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))[0]["avg_ts"])


def main(program: str, llama_bench: str, *counts: str) -> None:
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    size = (folder / "model.safetensors").stat().st_size
    print(f"{MODEL}. Medians of {TURNS} turns. llama.cpp has flash attention on or off, whichever is faster.\n")
    print("| work | threads | llama.cpp's weights | samebits, tokens/s | speed | share of bandwidth | target |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        paths = {kind: Path(temporary) / f"{kind}.gguf" for kind in ("bf16", "f32")}
        for kind, path in paths.items():
            write_gguf(folder, path, kind)
        for threads in map(int, counts or ("1", "2")):
            bandwidth = ours(program, folder, "read", threads, 0)
            for work, tokens, kind, target in ROWS:
                rival = (llama_bench, paths[kind], work, threads, tokens)
                flash = max("01", key=lambda each: theirs(*rival, each))
                turns = [(ours(program, folder, work, threads, tokens), theirs(*rival, flash)) for _ in range(TURNS)]
                own, other = (statistics.median(speeds) for speeds in zip(*turns, strict=True))
                share = f"{own * size / bandwidth:.2f} of {bandwidth / 1e9:.0f} GB/s" if work == "decode" else ""
                verdict = f"{target}{', SHORT' if own / other < target else ''}" if target else ""
                cells = [f"{work}, {tokens} tokens", threads, kind, f"{own:.0f}", f"{own / other:.2f}", share, verdict]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
    memory = peak_bytes(program, folder) / size
    print(f"\nThe peak memory with 160 tokens is {memory:.2f} of the weights' file. The target is 1.2.")


if __name__ == "__main__":
    main(*sys.argv[1:])
