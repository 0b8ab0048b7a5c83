"""Runs PyTorch's own samples of each operator in float32. usage: opinfo_survey.py [--digests] [NAME...]

It prints JSON: for each operator a verdict on its forward and its backward pass, which is "whole", "refused", or what
is wrong, and a digest of each. With --digests it compares nothing.
"""

import hashlib
import json
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

import samebits.torch as sbt

#: Their numbers are other than PyTorch's by design, so shapes and layouts alone are compared.
RANDOM = {
    *("bernoulli", "cauchy", "exponential", "geometric", "log_normal", "multinomial", "normal", "uniform", "randn"),
    *(
        "rand_like",
        "randn_like",
        "rrelu",
        "dropout",
        "dropout2d",
        "dropout3d",
        "alpha_dropout",
        "feature_alpha_dropout",
    ),
    *("multi_head_attention_forward", "svd_lowrank", "pca_lowrank"),
}
UNINITIALISED = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
UNINITIALISED |= {"resize_", "resize_as_"}
#: Of equal values any index is right. The second result of attention is for PyTorch's own backward pass.
FIRST_RESULT_ALONE = {"topk", "_scaled_dot_product_flash_attention_for_cpu"}


def tensors_in(out):
    leaves = (torch.as_tensor(x) if isinstance(x, bool | int | float) else x for x in tree_leaves(out))
    return [x for x in leaves if isinstance(x, torch.Tensor)]


def copy_of(x):
    if x.layout is not torch.strided:
        return x.detach().clone()
    own = torch.empty(0, dtype=x.dtype).set_(x.untyped_storage().clone(), x.storage_offset(), x.shape, x.stride())
    return own.requires_grad_(x.requires_grad)


def attempt(work):
    try:
        return work()
    except Exception as error:
        # Without the frames, which hold the tensors.
        return error.with_traceback(None)


def run(op, sample, backwards):
    """The results and the gradients. Either may be an exception, and the gradients None."""
    given = tree_map_only(torch.Tensor, copy_of, (sample.input, sample.args, sample.kwargs))
    torch.manual_seed(0)
    # OpInfo holds the method from before enable().
    op = (lambda x, y: x.__rdiv__(y)) if op.name == "__rdiv__" else op
    out = attempt(lambda: tensors_in(op(given[0], *given[1], **given[2])))
    if isinstance(out, Exception):
        return out, out
    tracked = [x for x in out if x.requires_grad and x.layout is torch.strided]
    leaves = [x for x in tensors_in(given) if x.requires_grad]
    gradients = None
    if backwards and tracked and leaves:
        weights = [((torch.arange(x.numel()) % 7 - 2.5) / 4).view(x.shape).to(x.dtype) for x in tracked]
        gradients = attempt(lambda: tensors_in(torch.autograd.grad(tracked, leaves, weights, allow_unused=True)))
    return [x.detach() for x in out], gradients


def bytes_of(results):
    """The bits of a NaN that PyTorch copies or makes are left open."""
    dense = (x.to_dense().resolve_conj().resolve_neg() for x in results)
    wide = (
        x.float() if x.dtype in (torch.bfloat16, torch.float16) else x.cfloat() if x.is_complex() else x for x in dense
    )
    return b"".join(
        (x.masked_fill(x.isnan(), float("nan")) if x.is_floating_point() else x).numpy().tobytes() for x in wide
    )


def moving_strides(x):
    return [step for step, size in zip(x.stride(), x.shape, strict=True) if size > 1] if x.numel() > 0 else []


def verdict(ours, theirs, compares_values, compares_strides):
    if isinstance(ours, sbt.UnsupportedError):
        return "refused"
    if ours is None or isinstance(theirs, Exception):
        return None
    if isinstance(ours, Exception):
        return f"raises {type(ours).__name__}: {ours}"[:200]
    if [(x.shape, x.dtype) for x in ours] != [(x.shape, x.dtype) for x in theirs]:
        return f"has {[(x.shape, x.dtype) for x in ours]}, not {[(x.shape, x.dtype) for x in theirs]}"
    for a, b in zip(ours, theirs, strict=True):
        if compares_strides and a.layout is torch.strided and moving_strides(a) != moving_strides(b):
            return f"has the strides {a.stride()}, not {b.stride()}"
    for a, b in list(zip(ours, theirs, strict=True))[compares_values]:
        size = float(b.to_dense().nan_to_num(0, 0, 0).abs().max()) if b.numel() > 0 and b.is_floating_point() else 0
        error = attempt(lambda: torch.testing.assert_close(a, b, rtol=1e-4, atol=5e-5 * max(size, 1), equal_nan=True))  # noqa: B023
        if error is not None:
            return " ".join(str(error).split())[:200]
    return "whole"


def worst(verdicts):
    found = [each for each in verdicts if each is not None]
    wrong = [each for each in found if each not in ("whole", "refused")]
    return wrong[0] if wrong else "refused" if "refused" in found else "whole" if found else None


def compare(op, samples, enabled):
    name = op.name.rpartition(".")[2]
    forwards, backwards = [], []
    for sample, (out, gradients) in zip(samples, enabled, strict=True):
        is_random = name in RANDOM or sample.kwargs.get("dropout_p")
        values = slice(0 if is_random or name in UNINITIALISED else 1 if name in FIRST_RESULT_ALONE else None)
        theirs = run(op, sample, op.supports_autograd)
        forwards.append(verdict(out, theirs[0], values, True))
        if op.supports_autograd:
            backwards.append(verdict(gradients, theirs[1], values, False))
        if not isinstance(out, Exception) and name not in UNINITIALISED:
            with sbt.invariant():
                again = run(op, sample, False)[0]
            if isinstance(again, Exception):
                forwards.append(verdict(again, out, values, True))
            elif bytes_of(again) != bytes_of(out):
                forwards.append("has other bits under invariant()")
    return {"forward": worst(forwards), "backward": worst(backwards)}


def survey(names, compares):
    chosen = [op for op in op_db if torch.float32 in op.supported_dtypes("cpu") and (not names or op.name in names)]
    kept, report = [], {}
    for op in chosen:
        uncovered = sbt.enable(strict=False)
        torch.manual_seed(0)
        samples = attempt(lambda: list(op.sample_inputs("cpu", torch.float32, requires_grad=op.supports_autograd)))  # noqa: B023
        if isinstance(samples, Exception):
            report[op.full_name] = {"forward": f"its samples raise {samples!r}"[:200]}
            continue
        sbt.enable()
        enabled = [run(op, sample, op.supports_autograd) for sample in samples]
        report[op.full_name] = {}
        if not uncovered and op.name not in UNINITIALISED:
            for place, key in enumerate(("forward digest", "backward digest")):
                results = [x for each in enabled if isinstance(each[place], list) for x in each[place]]
                report[op.full_name][key] = hashlib.sha256(bytes_of(results)).hexdigest()[:16]
        kept.append((op, samples, enabled))
    sbt.disable()
    for op, samples, enabled in kept if compares else ():
        report[op.full_name] |= compare(op, samples, enabled)
    return report


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(survey({each for each in sys.argv[1:] if each != "--digests"}, "--digests" not in sys.argv)))
