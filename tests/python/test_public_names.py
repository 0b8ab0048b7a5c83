"""No name of the package is public by accident."""

import re

import pytest
from support import HERE

import samebits as sb
import samebits.torch as sbt

PROGRAMS = "".join(each.read_text() for each in HERE.glob("test_release_*.py"))


@pytest.mark.parametrize(
    ("prefix", "module"), [("sb", sb), ("sb.random", sb.random), ("sbt", sbt), ("sbt.optim", sbt.optim)]
)
def test_a_releases_program_uses_each_name(prefix, module):
    assert [name for name in module.__all__ if not re.search(rf"\b{prefix}\.{name}\b", PROGRAMS)] == []
