"""Finding a model's folder, and its tokenizer."""

from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def folder_of(model: str) -> Path:
    """A folder, or else a name on Hugging Face."""
    if Path(model).is_dir():
        return Path(model)
    return Path(snapshot_download(model, allow_patterns=["*.json", "*.jinja", "model*.safetensors"]))


def tokenizer_in(folder: Path) -> Any:
    return AutoTokenizer.from_pretrained(folder)
