"""Writes docs/torch-operators.md from the table of kernels."""

import collections
import textwrap
from pathlib import Path

import torch

from samebits.torch import _private
from samebits.torch._table import left_to_pytorch
from samebits.torch._table.route import Kind, route_of

INTRODUCTION = """\
# The PyTorch operators that samebits covers

`tests/python/coverage_list.py` writes this page from the table of kernels, for PyTorch {version}. The names are those
of ATen, which an error gives too. Each includes its in-place and `out=` forms, in float32 and float64 on the CPU. A
function that is in no list, such as `conv2d` or `normalize`, is composed of these. Any operator runs if its inputs and
results are all integers. [The contract](contract-torch-table.md) has the formulas and their limits.
"""
HEADINGS = {
    "ours": "Computed by samebits",
    "exact": "Left to PyTorch, because they are exact or have one order",
    "sequence": "Composed by PyTorch from the operators above",
    "refused": "Refused",
}


def group_of(name, base):
    route = route_of(_private.operator_named(name))
    if route.kind is Kind.KERNEL:
        return "exact" if base in left_to_pytorch.IN_ONE_ORDER | left_to_pytorch.SELECTIONS else "ours"
    if route.kind is Kind.UNCOVERED:
        return "refused" if _private.has_kernel(name, "CPU") else None
    if _private.is_composite(name) or torch.Tag.generated in route.operator.tags or base.startswith("_foreach_"):
        return None
    return "exact" if route.kind is Kind.EXACT else "sequence"


def page():
    groups = collections.defaultdict(set)
    for name in _private.operator_names():
        base = name.partition("::")[2].partition(".")[0]
        base = base if base.endswith("__") else base.removesuffix("_")
        if name.startswith("aten::") and "_test_" not in base:
            groups[group_of(name, base)].add(base)
    groups["sequence"].add("_foreach_*")
    parts, listed = [INTRODUCTION.format(version=".".join(torch.__version__.split(".")[:2]))], set()
    for group, heading in HEADINGS.items():
        names = sorted(groups[group] - listed, key=lambda name: (name.lstrip("_"), name))
        parts.append(f"## {heading}\n\n" + textwrap.fill(", ".join(f"`{name}`" for name in names), 140) + "\n")
        listed |= groups[group]
    return "\n".join(parts)


if __name__ == "__main__":
    (Path(__file__).parents[2] / "docs/torch-operators.md").write_text(page())
