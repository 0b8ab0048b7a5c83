"""CompressAI's mbt2018_mean. usage: compress_image.py (compress | decompress) FILE"""

import pickle
import sys
from pathlib import Path

import torch
from compressai.zoo import mbt2018_mean
from results import pictures, report

torch.manual_seed(6)
model = mbt2018_mean(1).eval()
with torch.no_grad():
    # Untrained, it would code zeros with one scale. Gains spread its symbols and its scales, as training does.
    model.g_a[-1].weight *= 60
    model.h_a[-1].weight *= 20
    model.h_s[-1].weight *= 100
    model.update()
    file = Path(sys.argv[2])
    image = torch.from_numpy(pictures(1, 256, 3)[0]).permute(0, 3, 1, 2) / 255
    if sys.argv[1] == "compress":
        file.write_bytes(pickle.dumps(model.compress(image)))
    coded = pickle.loads(file.read_bytes())
    decoded = model.decompress(coded["strings"], coded["shape"])["x_hat"]
    report("image", [decoded], (decoded - model(image)["x_hat"].clamp(0, 1)).abs().max())
    report("stream", [bytearray(part[0]) for part in coded["strings"]], len(coded["strings"][0][0]))
