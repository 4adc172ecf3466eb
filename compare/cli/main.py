"""The entry point: whatever happens, the exit status says what it was."""

import gc
import sys
import traceback

from compare.cli.streams import guard_standard_streams
from compare.errors import InputError

BAD_INPUT, CRASHED = 2, 70  # Python's own status for a crash is 1, which is `disagrees`


def status_of(words: list[str]) -> int:
    import typer

    from compare.cli.commands import app, refuse_repeats
    from compare.report.blocks import one_line

    try:
        refuse_repeats(words)
        return int(app(words or ["--help"], "sampler-compare", standalone_mode=False) or 0)
    except InputError as error:
        print(f"error: {one_line(str(error))}", file=sys.stderr)
    except typer.TyperException as error:
        print(f"error: {one_line(error.format_message())} See --help.", file=sys.stderr)
    return BAD_INPUT


def main() -> None:
    gc.set_threshold(100_000)  # imports make a million objects, and none is garbage
    try:
        guard_standard_streams()
        status = status_of(sys.argv[1:])
    except Exception, SystemExit:  # a library's sys.exit(1) would read as `disagrees`
        traceback.print_exc()
        print("error: sampler-compare itself failed, so there is no verdict.", file=sys.stderr)
        status = CRASHED
    gc.freeze()  # or Python would look through them all again on its way out
    sys.exit(status)
