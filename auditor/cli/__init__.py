"""The `audit` command."""

import io
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from auditor.cli.arguments import parse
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
    try:
        command, arguments = parse(sys.argv[1:] if argv is None else argv)
        with as_input_errors():
            return int(resolve_name(_COMMANDS[command])(arguments))
    except InputError as error:
        from auditor.reports import plain

        print(f"audit: {plain(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("audit: interrupted.", file=sys.stderr)
        return 3
    except Exception:
        import traceback

        # Python's own exit code, 1, would read as a failed gate.
        traceback.print_exc()
        return 3
