"""The `audit` command."""

import io
import sys
from collections.abc import Sequence

from auditor.cli.arguments import parse
from auditor.errors import InputError, as_input_errors


def main(argv: Sequence[str] | None = None) -> int:
    """0: complete, and every gate holds. 1: a gate failed. 2: wrong input. 3: inconclusive."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command, arguments = parse(sys.argv[1:] if argv is None else argv)
        from auditor.cli.commands import COMMANDS

        with as_input_errors():
            return COMMANDS[command](arguments)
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
