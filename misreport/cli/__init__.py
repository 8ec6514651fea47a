"""The command line: arguments in, one library call, a table out."""

import gc
import os
import signal
import sys
import threading
from typing import Any, NoReturn

import typer

from misreport.base.errors import InputError
from misreport.cli.commands import app
from misreport.cli.experiments import InterruptedCommandError
from misreport.cli.terminal import complain, mention, spell_out_signs

WRONG_INPUT, FAILED, INTERRUPTED = 2, 1, 130
# Typer exports this class of Click's only through a subclass.
UsageError: Any = typer.BadParameter.__base__


def main() -> NoReturn:
    # Being asked to stop leaves finished work behind just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make a million lasting objects. Searching those for garbage, as they are made and
    # again at the end, would make a short command a quarter slower.
    gc.set_threshold(100_000, 10, 2)
    status = invoke(sys.argv[1:])
    # Python would wait for a solver that Ctrl-C has left at work. All results are saved by now.
    if status == INTERRUPTED and sum(not thread.daemon for thread in threading.enumerate()) > 1:
        sys.stdout.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def invoke(arguments: list[str]) -> int:
    """Run one command, and give its exit status."""
    spell_out_signs()
    try:
        status = app(arguments or ["--help"], prog_name="misreport", standalone_mode=False)
    except InputError as error:
        complain(str(error))
        return WRONG_INPUT
    except UsageError as error:
        complain(f"{error.format_message()} See: misreport {_command(error)}--help")
        return WRONG_INPUT
    except InterruptedCommandError as error:
        complain(f"interrupted. {error}")
        return INTERRUPTED
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except Exception as error:
        return _failed(error)
    if status == INTERRUPTED:
        complain("interrupted.")
    return status or 0


def _failed(error: Exception) -> int:
    """Only a fault of our own is left to show its whole traceback."""
    from misreport.base.own_code import location

    if note := location(error):
        first, *frames = note.splitlines()
        complain(first)
        for line in frames:
            mention(line, "")
        return FAILED
    if not isinstance(error, OSError):
        raise error
    place = f"{error.filename}: " if error.filename else ""
    complain(f"{place}{error.strerror}. Mend that and run again." if error.strerror else str(error))
    return WRONG_INPUT if isinstance(error, PermissionError | NotADirectoryError) else FAILED


def _command(error: Any) -> str:
    return f"{error.ctx.info_name} " if error.ctx and error.ctx.parent else ""
