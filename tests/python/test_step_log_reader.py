"""A damaged step log is compared, or refused with a message that names it."""

import random

from support import HERE

import samebits.torch as sbt

LOG = HERE.parent / "fixtures/steps-0.3.jsonl"
PIECES = [b"", b"\n", b'"', b"\xff", b"\0", b"null", b"1e999", b"NaN", b"[[1, 2]]", b"[" * 100000, b"9" * 5000, b"{}"]


def mutations(text):
    rng = random.Random(1)
    for piece in PIECES:
        yield text.replace(b'"step": 0', b'"step": ' + piece)
        yield text.replace(b'"buffer": {}', b'"buffer": ' + piece)
    for _ in range(1500):
        at = rng.randrange(len(text))
        yield text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 18, 200]) :]


def test_any_damage_gives_an_answer_or_names_the_file(tmp_path):
    damaged, outcomes = tmp_path / "damaged", set()
    for text in mutations(LOG.read_bytes()):
        damaged.write_bytes(text)
        try:
            found = sbt.first_difference(LOG, damaged)
            outcomes.add("same" if found is None else str(found)[:21])
        except ValueError as error:
            outcomes.add("refused" if str(damaged) in str(error) else str(error))
    assert outcomes == {"same", "the runs first differ", "refused"}
