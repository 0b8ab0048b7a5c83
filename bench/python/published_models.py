"""Published models as they load, under invariant() and enable(), beside plain PyTorch. usage: [PART OF A NAME]"""

import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import timm
import torch
import transformers
from torch import nn
from turns import beside, medians, seconds, start

from samebits.torch import disable, enable, freeze, invariant

TURNS = 7
#: Loads a model, and runs it.
Work = tuple[str, Callable[[], nn.Module], Callable[[Any], object]]


def works() -> Iterator[Work]:
    def text(kind: str, name: str) -> Callable[[], nn.Module]:
        return lambda: getattr(transformers, kind).from_pretrained(name)

    def images(name: str) -> Callable[[], nn.Module]:
        return lambda: timm.create_model(name, pretrained=True)

    ids, pictures, sound = torch.randint(1000, 20000, (8, 64)), torch.randn(4, 3, 224, 224), torch.randn(1, 80, 3000)
    mask = (torch.arange(64) < 64 - torch.arange(8)[:, None]).long()
    sequences = torch.randn(50, 32, 256)
    new = {"max_new_tokens": 16, "min_new_tokens": 16}
    prompt = {"input_ids": ids[:4, :16], "attention_mask": mask[:4, :16], **new}
    gpt = text("AutoModelForCausalLM", "distilbert/distilgpt2")
    yield "MiniLM, 8 x 64 tokens", text("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"), lambda m: m(ids, mask)
    yield "distilgpt2, sampling 4 x 16 tokens", gpt, lambda m: m.generate(**prompt, do_sample=True, pad_token_id=0)
    yield (
        "distilgpt2, 4 beams of 16 tokens",
        gpt,
        lambda m: m.generate(ids[:1, :16], num_beams=4, pad_token_id=0, **new),
    )
    yield "t5-small, 4 x 16 tokens", text("AutoModelForSeq2SeqLM", "google-t5/t5-small"), lambda m: m.generate(**prompt)
    yield (
        "ViT-B/16, 1 image",
        text("AutoModelForImageClassification", "google/vit-base-patch16-224"),
        lambda m: m(pictures[:1]),
    )
    yield (
        "Whisper-tiny, 30 s to 16 tokens",
        text("AutoModelForSpeechSeq2Seq", "openai/whisper-tiny"),
        lambda m: m.generate(sound, language="en", **new),
    )
    yield "MobileNetV3-small, 4 images", images("mobilenetv3_small_100.lamb_in1k"), lambda m: m(pictures)
    yield "EfficientNet-B0, 4 images", images("efficientnet_b0.ra_in1k"), lambda m: m(pictures)
    yield "ConvNeXt-atto, 4 images", images("convnext_atto.d2_in1k"), lambda m: m(pictures)
    yield "LSTM 256 to 256, 32 x 50 steps", lambda: nn.LSTM(256, 256), lambda m: m(sequences)


def ratios(load: Callable[[], nn.Module], run: Callable[[Any], object]) -> list[float]:
    """Plain PyTorch's seconds, and then each time over that."""
    model = load().eval()
    frozen = freeze(load().eval())
    if isinstance(model, nn.LSTM):
        frozen.load_state_dict(model.state_dict())
    calls = max(1, int(0.1 / seconds(lambda: run(model), 2)))

    def in_a_block(own: nn.Module) -> float:
        with invariant():
            return seconds(lambda: run(own), calls)

    def enabled() -> float:
        enable()
        try:
            return seconds(lambda: run(model), calls)
        finally:
            disable()

    timers = [
        lambda: seconds(lambda: run(model), calls),
        lambda: in_a_block(model),
        lambda: in_a_block(frozen),
        enabled,
    ]
    plain, *ours = medians(timers, TURNS)
    return [plain, *(each / plain for each in ours)]


def main() -> None:
    start()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print("| time over plain PyTorch's (target) | plain, ms | invariant() | frozen | enable() |\n|---|---|---|---|---|")
    rows = []
    with torch.no_grad():
        for name, load, run in works():
            if "".join(sys.argv[1:]) in name:
                plain, block, frozen, enabled = row = ratios(load, run)
                rows.append(row)
                print(
                    f"| {name} | {1e3 * plain:.0f} | {block:.2f} | {beside(frozen, 1.2)} | {enabled:.2f} |", flush=True
                )
    _, block, frozen, enabled = map(statistics.geometric_mean, zip(*rows, strict=True))
    print(f"| geometric mean | | {beside(block, 1.1)} | {beside(frozen, 0.9)} | {beside(enabled, 1.1)} |")


if __name__ == "__main__":
    main()
