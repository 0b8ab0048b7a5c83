"""Noticing that ranks draw the same dropout masks."""

from ._batch import rank_and_ranks
from ._policy import Policy, process
from ._private import store_of_ranks

_has_asked: set[Policy] = set()


def warn_of_shared_seed(seed: int) -> None:
    """Each rank leaves its first seed in the group's store. A collective would hang if one rank had no dropout."""
    if process.policy in _has_asked or rank_and_ranks()[1] == 1:
        return
    _has_asked.add(process.policy)
    # The second rank to arrive speaks for all.
    if store_of_ranks().add(f"samebits/dropout/{seed}", 1) == 2:
        process.policy.warn_once(
            "seed",
            "several ranks share a seed, so they draw the same dropout masks, which can cost accuracy",
            "Once the model is made, call torch.manual_seed(seed + torch.distributed.get_rank()).",
        )
