import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

HERE = Path(__file__).parent
ATEN_ISAS = {"avx512": "avx512", "avx2": "avx2"}


def bits(x):
    x = np.ascontiguousarray(x.detach().cpu() if isinstance(x, torch.Tensor) else x)
    return x.shape, x.tobytes()


def isa_environment(isa):
    """For samebits, PyTorch, MKL and oneDNN."""
    mkl, onednn = {"avx512": ("AVX512", "ALL"), "avx2": ("AVX2", "AVX2")}.get(isa, ("SSE4_2", "SSE41"))
    return {
        "SAMEBITS_ISA": isa,
        "ATEN_CPU_CAPABILITY": ATEN_ISAS.get(isa, "default"),
        "MKL_ENABLE_INSTRUCTIONS": mkl,
        "ONEDNN_MAX_CPU_ISA": onednn,
    }


def run_python(*arguments, env=None, python=sys.executable, **options):
    """Its standard output."""
    done = subprocess.run(
        [python, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
