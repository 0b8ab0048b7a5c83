"""What samebits refuses on a GPU."""

from ._policy import in_force

KEEP_ON_THE_CPU = "Keep the model on the CPU, for example by setting CUDA_VISIBLE_DEVICES="


def refuse_training(what: str = "a backward pass") -> None:
    in_force().refuse(f"{what} on a GPU", f"Training runs on the CPU alone. {KEEP_ON_THE_CPU}")
