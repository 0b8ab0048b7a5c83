"""Trains a small GRU in PyTorch and in Keras, makes an ONNX model too, and runs each in a C++ program.

usage: three_ways.py RUN_GRU_PROGRAM
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ.setdefault("KERAS_BACKEND", "torch")

import export
import keras
import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from safetensors.torch import save_file


def onnx_model(weights: dict[str, Any], **attributes: Any) -> onnx.ModelProto:
    """One GRU node, whose `weights` are W, R and perhaps B."""
    node = helper.make_node("GRU", ["X", *weights], ["Y"], "gru", hidden_size=weights["R"].shape[2], **attributes)
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in "XY")
    graph = helper.make_graph(
        [node], "gru", [x], [y], [numpy_helper.from_array(w, name) for name, w in weights.items()]
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8)


def run_onnx(model: onnx.ModelProto, x: Any) -> Any:
    """Batch-major, with the directions side by side."""
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"X": x.swapaxes(0, 1)})
    return y.transpose(2, 0, 1, 3).reshape(*x.shape[:2], -1)


def from_pytorch(x: Any, target: Any, path: Path) -> Any:
    model = torch.nn.ModuleDict({"gru": torch.nn.GRU(3, 3, batch_first=True)})
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(30):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model["gru"](torch.from_numpy(x))[0], torch.from_numpy(target)).backward()
        optimizer.step()
    save_file(model.state_dict(), path)
    return model["gru"](torch.from_numpy(x))[0].detach().numpy()


def trained_in_keras(x: Any, target: Any, reset_after: bool) -> Any:
    model = keras.Sequential(
        [keras.Input((None, 3)), keras.layers.GRU(3, return_sequences=True, reset_after=reset_after, name="gru")]
    )
    model.compile(keras.optimizers.Adam(0.05), "mse")
    model.fit(x, target, epochs=30, verbose=0)
    return model


def from_keras(x: Any, target: Any, path: Path) -> Any:
    model = trained_in_keras(x, target, reset_after=True)
    model.save(path.with_suffix(".keras"))
    export.main(str(path.with_suffix(".keras")), str(path))
    return model.predict(x, verbose=0)


def from_onnx(x: Any, target: Any, path: Path) -> Any:
    kernel, recurrent, bias = trained_in_keras(x, target, reset_after=False).get_weights()
    model = onnx_model({"W": kernel.T[None], "R": recurrent.T[None], "B": np.concatenate([bias, 0 * bias])[None]})
    onnx.save(model, path.with_suffix(".onnx"))
    export.main(str(path.with_suffix(".onnx")), str(path))
    return run_onnx(model, x)


def main(program: str) -> None:
    x = np.random.default_rng(1).standard_normal((16, 6, 3), np.float32)
    target = np.tanh(x.cumsum(1) / 2)
    with tempfile.TemporaryDirectory() as folder:
        model, inputs, theirs, ours = (
            Path(folder, name) for name in ("model.safetensors", "x.npy", "theirs.npy", "ours.npy")
        )
        np.save(inputs, x)
        for library, make in (("pytorch", from_pytorch), ("keras", from_keras), ("onnx", from_onnx)):
            np.save(theirs, make(x, target, model))
            sys.stdout.flush()
            subprocess.run([program, library, model, "gru", inputs, ours, theirs], check=True)
            gap = np.abs(np.load(ours) - np.load(theirs)).max()
            print(f"{library}: at most {gap:.1e} from its own results\n")
            if not gap <= 1e-5:
                sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
