"""The `hpobench` command: picks a command, and turns what goes wrong into a message and an exit code."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

COMMANDS = {
    "run": "search a space with one method",
    "train": "train one configuration, without Ray",
    "study": "run a study file: many methods, tasks and seeds",
    "report": "figures, tables and a verdict from finished runs",
    "pack": "shrink a study's finished runs, to keep or share them",
    "table": "record, import or list tables of curves to replay",
    "meta": "collect or show a meta-dataset of machine-learning pipelines",
    "calibrate": "fit the virtual clock's cost model to this machine",
    "list": "show the methods, spaces, tasks, budgets and backends",
    "completion": "turn on Tab completion in your shell",
}

USAGE = "\n".join(
    [
        "usage: hpobench COMMAND [key=value ...]",
        "",
        "A reproducible benchmark harness for hyperparameter optimisation.",
        "",
        *(f"  {name:<12}{summary}" for name, summary in COMMANDS.items()),
        "",
        "For example:  hpobench run method=asha space=large",
        "`hpobench COMMAND --help` describes a command.",
    ]
)


def main(argv: Sequence[str] | None = None) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from hpobench.cli.completion import answer_shell

        answer_shell()
    command, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help", "help"):
        print(USAGE)
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(version("hpobench"))
        return 0
    # Otherwise Python spends a third of a second on a last search for garbage.
    atexit.register(gc.freeze)
    try:
        return _dispatch(command, arguments)
    except KeyboardInterrupt as interruption:
        print("Interrupted.", file=sys.stderr)
        return 128 + (signal.SIGINT if type(interruption) is KeyboardInterrupt else signal.SIGTERM)


def _dispatch(command: str, arguments: list[str]) -> int:
    from hpobench.core.errors import HpobenchError, InputError, Terminated, choices_hint

    def terminate(*_: object) -> None:
        raise Terminated

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal can't show mustn't cost a run its summary.
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, terminate)
    # A shell starts its background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if command not in COMMANDS:
            raise InputError(f"There is no command {command!r}. {choices_hint(command, COMMANDS)}")
        importlib.import_module(f"hpobench.cli.{command}").main(arguments)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except HpobenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        print(
            f"error: {error.strerror or error}{place}. What was already written is intact.", file=sys.stderr
        )
        return 1
    return 0
