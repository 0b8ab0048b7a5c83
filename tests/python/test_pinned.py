"""Every operation of `samebits.torch` still gives the bits that it gave when it was released."""

import pytest
import torch
from pinned.operands import DTYPES
from pinned.record import CASES, computed_digests, recorded_digests, recorded_lines
from support import HERE, isa_environment, run_python

import samebits as sb
from samebits.torch import _handler_lookup, _handlers, _mode

RECORD = recorded_digests()
#: Their gradients are autograd's own formulas, and PyTorch 2.11 has other ones.
BY_AUTOGRAD = {"clamp", "clamp_min", "clamp_max", "binary_cross_entropy_with_logits"}


@pytest.mark.parametrize("name", CASES)
def test_results_and_gradients_are_those_of_the_record(name):
    parts = 1 if name in BY_AUTOGRAD and torch.__version__ < "2.16" else 3
    for dtype in DTYPES:
        found, recorded = computed_digests(name, dtype), RECORD[name, dtype]
        assert {key: each.split()[:parts] for key, each in found.items()} == {
            key: each.split()[:parts] for key, each in recorded.items()
        }


def test_the_record_has_the_cases_and_no_others():
    assert set(RECORD) == {(name, dtype) for name in CASES for dtype in DTYPES}


@pytest.fixture
def unused_handlers(monkeypatch):
    """The names in the table whose handlers have not given a result yet."""
    unused = set(_handlers.HANDLERS)

    def watched(name, handler):
        def run(*args, **options):
            out = handler(*args, **options)
            if out is not NotImplemented:
                unused.discard(name)
            return out

        return run

    for name, handler in _handlers.HANDLERS.items():
        monkeypatch.setitem(_handlers.HANDLERS, name, watched(name, handler))
    monkeypatch.setattr(_mode, "_ROUTES", {})
    _handler_lookup.handler_named.cache_clear()
    yield unused
    _handler_lookup.handler_named.cache_clear()


def test_every_handler_has_a_case(unused_handlers):
    for case in CASES.values():
        case.run(DTYPES["f32"], "ordinary")
    # The cases with a number first use these, but PyTorch 2.16 passes them on as add, mul and __rdiv__.
    assert unused_handlers <= {"__radd__", "__rmul__", "__rtruediv__"}


def test_every_optimiser_has_a_case():
    assert set(sb.torch.optim.__all__) <= set(CASES)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("isa", sb.usable_isas())
def test_the_record_holds_on_every_isa_and_with_threads(isa, threads):
    environment = isa_environment(isa) | {"OMP_NUM_THREADS": str(threads)}
    assert sorted(run_python("-m", "pinned.record", env=environment, cwd=HERE).splitlines()) == sorted(recorded_lines())
