"""Answers a prompt with the C++ model, compares its logits across schedules and ISAs, and then with PyTorch's."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from published import DEFAULT_MODEL, folder_of, tokenizer_in
from transformers import AutoModelForCausalLM, TextStreamer

TOLERANCE = 1e-3


def main() -> int:
    parser = argparse.ArgumentParser("examples/run language", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("prompt", nargs="?", default="Why is floating-point addition not associative?")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, or a name on Hugging Face")
    parser.add_argument("--tokens", type=int, default=40, help="the longest answer")
    options = parser.parse_args()
    folder = folder_of(options.model)
    tokenizer = tokenizer_in(folder)
    if tokenizer.chat_template:
        turn = [{"role": "user", "content": options.prompt}]
        tokens = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_dict=True)["input_ids"]
    else:
        tokens = tokenizer.encode(options.prompt)

    streamer = TextStreamer(tokenizer, skip_special_tokens=True)
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / "logits.npy"
        command = [options.program, "write", folder, str(options.tokens), path, *map(str, tokens)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
            is_writing = True
            for line in program.stdout or []:
                if line.startswith("token "):
                    tokens.append(int(line.split()[1]))
                    streamer.put(torch.tensor(tokens[-1:]))
                    continue
                if is_writing:
                    streamer.end()
                is_writing = False
                print(line, end="", flush=True)
        if program.returncode != 0:
            return program.returncode
        ours = np.load(path)
    with torch.no_grad():
        theirs = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)(torch.tensor([tokens])).logits[0]
    distance = float(np.abs(ours - theirs.numpy()).max())
    print(f"the logits are within {distance:.1e} of PyTorch's in float32")
    return 0 if distance <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
