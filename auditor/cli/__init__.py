"""The `audit` command."""

import io
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from auditor.cli.arguments import parse
from auditor.cli.stale import mark_failed, mark_started
from auditor.errors import InputError, as_input_errors

# By name, so that a command imports only what it needs.
_COMMANDS = {
    "run": "auditor.cli.run:run",
    "replay": "auditor.cli.replay:replay",
    "report": "auditor.cli.saved:render",
    "export": "auditor.cli.saved:export",
    "ledger": "auditor.cli.state:show_ledger",
    "cache": "auditor.cli.state:show_cache",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    try:
        command, arguments = parse(argv)
        mark_started(argv)
        with as_input_errors():
            return int(resolve_name(_COMMANDS[command])(arguments))
    except InputError as error:
        from auditor.connectors.redaction import redact_message
        from auditor.reports import plain

        mark_failed(argv, str(error))
        print(f"audit: {plain(redact_message(str(error)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        mark_failed(argv, "Interrupted.")
        print("audit: interrupted.", file=sys.stderr)
        return 3
    except Exception as error:
        import traceback

        mark_failed(argv, f"Unexpected {type(error).__name__}.")
        # Python's own exit code, 1, would read as a failed gate.
        traceback.print_exc()
        return 3
