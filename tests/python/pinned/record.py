"""The record's format. `python -m pinned.record`, in tests/python, prints the lines that the imported package gives."""

import hashlib
from pathlib import Path

import numpy as np

from . import cases, cases_0_3
from .operands import DTYPES, VALUE_SETS

CASES = cases.CASES | cases_0_3.CASES
PATHS = [Path(__file__).with_name(name) for name in ("record.txt", "record-0.3.txt")]


def with_one_nan(x):
    """Autograd adds gradients with the processor's own addition, which chooses a NaN's sign."""
    return x if x is None else np.where(np.isnan(x), x.dtype.type(np.nan), x)


def _digest(arrays):
    if not arrays:
        return "-"
    parts = (b"none" if x is None else f"{x.dtype.name}{x.shape}".encode() + x.tobytes() for x in arrays)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:8]


def computed_digests(name, dtype):
    """For each set of values, those of the results, the inputs' gradients and the parameters' gradients."""
    digests = {}
    for value_set in VALUE_SETS:
        results, *gradients = CASES[name].run(DTYPES[dtype], value_set)
        digests[value_set] = " ".join([_digest(results), *(_digest(list(map(with_one_nan, g))) for g in gradients)])
    return digests


def recorded_lines():
    return [line for path in PATHS for line in path.read_text().splitlines() if not line.startswith("#")]


def recorded_digests():
    rows = (line.split(" | ") for line in recorded_lines())
    return {(name, dtype): dict(zip(VALUE_SETS, digests, strict=True)) for name, dtype, *digests in rows}


if __name__ == "__main__":
    for name in CASES:
        for dtype in DTYPES:
            print(name, dtype, *computed_digests(name, dtype).values(), sep=" | ")
