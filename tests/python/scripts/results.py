"""How these scripts report. They know nothing of samebits."""

import hashlib
import json
import sys

import numpy as np


def report(name, arrays, measure):
    """`measure` is a number that a plain run should come close to, such as the last loss."""
    digest = hashlib.sha256(b"".join(np.ascontiguousarray(each).tobytes() for each in arrays)).hexdigest()[:16]
    sys.stdout.write(f"result {json.dumps([name, digest, float(measure)])}\n")
    sys.stdout.flush()


def pictures(count, size, channels, classes=4):
    """Bytes: noise, with a brighter band whose place is the label."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=count)
    band = np.arange(size)[None] * classes // size == labels[:, None]
    images = random.integers(128, size=(count, size, size, channels)) + 100 * band[:, :, None, None]
    return images.astype(np.uint8), labels
