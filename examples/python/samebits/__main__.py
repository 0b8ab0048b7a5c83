"""`python -m samebits script.py`: runs an unchanged program and its children under `samebits.torch.enable()`."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

USAGE = """\
usage: python -m samebits [--report] [--method exact] SCRIPT [ARGUMENT...]
       python -m samebits [--report] [--method exact] -m MODULE [ARGUMENT...]

Runs a PyTorch or Keras program so that it gives the same bits on every CPU and with any number of threads.

  --report        go on past whatever samebits does not cover, and list it all at the end
  --method exact  round each sum and product once, so that padding anywhere changes no bit; it is slower\
"""


class Command(NamedTuple):
    reports: bool
    method: str
    program: list[str]


def _parse(arguments: list[str]) -> Command:
    """The first word that is no option of ours begins the program, whose own options may have any name."""
    reports, method = False, "default"
    while arguments and arguments[0].startswith("-") and arguments[0] != "-m":
        option, *arguments = arguments
        name, has_value, value = option.partition("=")
        if option in ("-h", "--help"):
            print(USAGE)
            raise SystemExit(0)
        if option == "--report":
            reports = True
        elif name == "--method":
            method, *arguments = [value, *arguments] if has_value else arguments or [""]
            if method not in ("default", "exact"):
                raise ValueError(f"the method is {method!r}, but must be default or exact")
        else:
            raise ValueError(f"there is no option {option}")
    if arguments in ([], ["-m"]):
        raise ValueError("name a script, or -m and a module")
    return Command(reports, method, arguments)


def _environment(method: str) -> dict[str, str]:
    """Every Python that inherits it runs _startup/sitecustomize.py."""
    startup = str(Path(__file__).parent / "_startup")
    paths = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each not in ("", startup)]
    # The order of a set of strings can reach a sum, and Python draws it anew in each process.
    return {
        "PYTHONHASHSEED": "0",
        **os.environ,
        "PYTHONPATH": os.pathsep.join([startup, *paths]),
        "_SAMEBITS_METHOD": method,
    }


def _run_and_report(command: list[str], environment: dict[str, str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        findings = Path(folder) / "uncovered"
        findings.touch()
        with subprocess.Popen(command, env=environment | {"_SAMEBITS_REPORT": str(findings)}) as program:
            # The terminal sends an interrupt to the program too, and the report is still wanted.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, lambda number, _: program.send_signal(number))
        lines = list(dict.fromkeys(findings.read_text("utf-8", "replace").splitlines()))
    summary = "these are not covered, so their bits may vary:" if lines else "all that PyTorch computed is covered."
    print(f"samebits: {summary}", *lines, sep="\n  ", file=sys.stderr)
    return program.returncode if program.returncode >= 0 else 128 - program.returncode


def main() -> int:
    try:
        reports, method, program = _parse(sys.argv[1:])
    except ValueError as error:
        print(f"samebits: {error}\n\n{USAGE}", file=sys.stderr)
        return 2
    # The interpreter's own options stand before "-m samebits".
    own_options = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv)]
    if sys.flags.ignore_environment or sys.flags.no_site:
        print("samebits: the options -E, -I and -S would keep samebits out of the program", file=sys.stderr)
        return 2
    command = [sys.executable, *(own_options[:-1] if own_options[-1:] == ["-m"] else []), *program]
    if reports:
        return _run_and_report(command, _environment(method))
    os.execve(sys.executable, command, _environment(method))


if __name__ == "__main__":
    sys.exit(main())
