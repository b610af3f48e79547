"""The `audit` command."""

import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name

from auditor.audits.input_errors import as_input_errors
from auditor.cli import failures, process
from auditor.cli.arguments import parse
from auditor.cli.stale import mark_failed, mark_started
from auditor.errors import InputError

# By name, so that a command imports only what it needs.
_COMMANDS = {
    "run": "auditor.cli.run:run",
    "try": "auditor.cli.one_text:try_text",
    "replay": "auditor.cli.replay:replay",
    "report": "auditor.cli.saved:render",
    "export": "auditor.cli.saved:export",
    "augment": "auditor.cli.augment:augment",
    "reword": "auditor.cli.reword:reword",
    "ledger": "auditor.cli.state:show_ledger",
    "cache": "auditor.cli.state:show_cache",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code.

    Without `argv` the process is the command's own, and a command that fails ends it.
    """
    if argv is not None:
        with failures.said_once():
            return _attempt(argv)
    with failures.said_once():
        argv = sys.argv[1:]
        if not process.memory_limit():
            code = _attempt(argv)
        elif (ended := process.in_child(lambda: _attempt(argv))) is not None:
            code = ended
        else:
            code = _fail(argv, f"The process died. The likely cause: {failures.out_of_memory()}", 3)
        if code > 1:
            process.leave(code)
    return code


def _attempt(argv: Sequence[str]) -> int:
    try:
        with process.interruptible():
            return _command(argv)
    except SystemExit:
        raise
    except KeyboardInterrupt:
        return _fail(argv, "Interrupted.", 3)
    except BaseException as error:  # A panic in a library written in Rust is no Exception.
        if isinstance(error, InputError) and not failures.lacked_memory(error):
            return _fail(argv, str(error), 2)
        message = failures.explained(error)
        if message is None:
            import traceback

            with suppress(OSError):
                traceback.print_exc()
        # Python's own exit code, 1, would read as a failed gate.
        return _fail(argv, message or f"Unexpected {type(error).__name__}.", 3)


def _command(argv: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command, arguments = parse(argv)
    mark_started(argv)
    with as_input_errors():
        code = int(resolve_name(_COMMANDS[command])(arguments))
    print(end="", flush=True)  # Output that cannot be written must change the exit code.
    return code


def _fail(argv: Sequence[str], message: str, code: int) -> int:
    """Every command that ends by an error or an interrupt ends here."""
    with suppress(ImportError, MemoryError):  # Without memory, the message is one of ours.
        from auditor.reports import plain

        mark_failed(argv, message)
        message = plain(message)
    with suppress(OSError):
        print(f"audit: {message}", file=sys.stderr)
    return code
