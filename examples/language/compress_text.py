"""Lossless compression with a language model, whose probabilities drive constriction's range coder.

The coder needs the very same probabilities on both sides. They are, although the encoder takes many tokens at a time,
and the decoder one at a time on another ISA. With just a FILE, it does both and reports the size beside xz's.
"""

import argparse
import hashlib
import lzma
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

import constriction
import numpy as np
from published import DEFAULT_MODEL, folder_of, tokenizer_in
from tqdm import tqdm
from transformers import AutoConfig

MAGIC = b"sbtext1\n"
#: After the magic: the model's digest, the text's digest and the count of symbols. The last four bytes check the rest.
HEADER = struct.Struct("<8s8sI")
#: The model starts afresh after so many symbols.
PASSAGE = 1024
ENCODED_AT_ONCE = 128
#: Symbols after the vocabulary are single bytes, for what the tokenizer would lose. The model does not see them.
LITERALS = 256


class Model:
    """The C++ program, which answers tokens with the probabilities of each next symbol."""

    def __init__(self, program: str, folder: Path) -> None:
        self._command = [program, "predict", str(folder)]
        self.tokenizer = tokenizer_in(folder)
        self.vocabulary = int(AutoConfig.from_pretrained(folder).vocab_size)
        self.first_token = int(self.tokenizer.bos_token_id or 0)
        digest = hashlib.sha256(version("constriction").encode())
        for path in sorted([*folder.glob("*.safetensors"), folder / "config.json", folder / "tokenizer.json"]):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.digest = digest.digest()[:8]

    @contextmanager
    def running_on(self, isa: str) -> Iterator[None]:
        command = [*self._command, isa, "2", str(PASSAGE + 1)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as self._child:
            yield

    def start_passage(self) -> Any:
        self.after([])
        return self.after([self.first_token])[0]

    def after(self, tokens: list[int]) -> Any:
        """No tokens start a new text."""
        assert self._child.stdin
        assert self._child.stdout
        self._child.stdin.write(np.array([len(tokens), *tokens], np.int64).tobytes())
        self._child.stdin.flush()
        answer = self._child.stdout.read(4 * len(tokens) * self.vocabulary)
        if len(answer) < 4 * len(tokens) * self.vocabulary:
            raise ValueError("the model stopped")
        return np.pad(np.frombuffer(answer, np.float32).reshape(-1, self.vocabulary), ((0, 0), (0, LITERALS)))

    def bytes_of(self, symbols: list[int]) -> bytes:
        return b"".join(
            bytes(each - self.vocabulary for each in run)
            if is_literal
            else self.tokenizer.backend_tokenizer.decode(list(run), False).encode()
            for is_literal, run in groupby(symbols, lambda each: each >= self.vocabulary)
        )

    def symbols_of(self, data: bytes) -> list[int]:
        def tokens_of(text: str) -> list[int] | None:
            raw = text.encode(errors="surrogateescape")
            tokens: list[int] = self.tokenizer.backend_tokenizer.encode(
                raw.decode(errors="replace"), add_special_tokens=False
            ).ids
            return tokens if self.bytes_of(tokens) == raw else None

        # Any bytes survive this decoding, so a file need not be UTF-8.
        text = data.decode(errors="surrogateescape")
        lost = {each for each in set(text) if tokens_of(each) is None}
        runs = ("".join(run) for _, run in groupby(text, lost.__contains__))
        return [
            symbol
            for run in runs
            for symbol in tokens_of(run) or [self.vocabulary + byte for byte in run.encode(errors="surrogateescape")]
        ]


def distribution(chances: Any) -> Any:
    """It gives each symbol some probability, the literals too."""
    return constriction.stream.model.Categorical(chances, perfect=False)


def check_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:8]


def encode(model: Model, data: bytes, isa: str) -> bytes:
    symbols = model.symbols_of(data)
    coder = constriction.stream.queue.RangeEncoder()
    with model.running_on(isa):
        for first in tqdm(
            range(0, len(symbols), ENCODED_AT_ONCE), "encoding", unit_scale=ENCODED_AT_ONCE, unit="token"
        ):
            if first % PASSAGE == 0:
                chances = model.start_passage()
            some = symbols[first : first + ENCODED_AT_ONCE]
            tokens = [each for each in some if each < model.vocabulary]
            later = iter(model.after(tokens) if tokens else [])
            for symbol in some:
                coder.encode(symbol, distribution(chances))
                chances = next(later) if symbol < model.vocabulary else chances
    body: bytes = (
        MAGIC + HEADER.pack(model.digest, check_of(data), len(symbols)) + coder.get_compressed().astype("<u4").tobytes()
    )
    return body + check_of(body)[:4]


def decode(model: Model, packed: bytes, isa: str) -> bytes:
    if not packed.startswith(MAGIC):
        raise ValueError("it was not made by this program")
    body = packed[:-4]
    if len(body) < len(MAGIC) + HEADER.size or check_of(body)[:4] != packed[-4:]:
        raise ValueError("it is damaged")
    model_digest, text_digest, count = HEADER.unpack_from(body, len(MAGIC))
    if model_digest != model.digest:
        raise ValueError("it was made with another model, tokenizer or version of constriction")
    coder = constriction.stream.queue.RangeDecoder(np.frombuffer(body[len(MAGIC) + HEADER.size :], "<u4"))
    symbols: list[int] = []
    with model.running_on(isa):
        for place in tqdm(range(count), "decoding", unit="token"):
            if place % PASSAGE == 0:
                chances = model.start_passage()
            symbols.append(int(coder.decode(distribution(chances))))
            chances = model.after(symbols[-1:])[0] if symbols[-1] < model.vocabulary else chances
    data = model.bytes_of(symbols)
    if check_of(data) != text_digest:
        raise ValueError("it decodes to another text than was encoded")
    return data


def run(options: argparse.Namespace) -> None:
    if options.decode and options.output is None:
        raise ValueError("--decode needs an OUTPUT")
    if options.output is not None and options.output.exists():
        raise ValueError(f"{options.output} exists, and is not replaced")
    given = options.file.read_bytes()
    model = Model(options.program, folder_of(options.model))
    if options.decode:
        options.output.write_bytes(decode(model, given, options.isa or "best"))
        return
    packed = encode(model, given, options.isa or "best")
    by_xz = len(lzma.compress(given, preset=9 | lzma.PRESET_EXTREME))
    print(f"{len(given)} bytes became {len(packed)}; xz -9e gives {by_xz}")
    if options.output is not None:
        options.output.write_bytes(packed)
    elif decode(model, packed, "second") == given:
        print("decoded token by token, it is the same file")


def main() -> int:
    parser = argparse.ArgumentParser("examples/run compress", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("output", metavar="OUTPUT", type=Path, nargs="?")
    parser.add_argument("--decode", action="store_true", help="FILE is compressed, and OUTPUT gets the text")
    parser.add_argument("--isa", help="for example avx2; by default the best")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, or a name on Hugging Face")
    options = parser.parse_args()
    try:
        run(options)
    except (OSError, ValueError) as error:
        print(f"{options.file}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
