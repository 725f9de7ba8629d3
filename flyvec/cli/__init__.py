"""The `flyvec` command: arguments, progress on stderr, and results on stdout."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

import flyvec as flyvec
from flyvec.cli import analysis, demo, distill, drawing, exchange, hashing, matching, query, train
from flyvec.cli.outputs import guarded
from flyvec.errors import FlyvecError
from flyvec.storage.locations import printable

_INTERRUPTED, _M_ARENA_MAX = 130, -8


class _Commands(click.Group):
    """Ends every failure with a message instead of a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except click.ClickException as error:
            vars(error)["message"] = printable(error.message)
            raise
        except Exception as error:
            if os.environ.get("FLYVEC_DEBUG"):
                raise
            raise click.ClickException(printable(_explained(error))) from None


def _explained(error: Exception) -> str:
    if isinstance(error, FlyvecError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return f"the output is incomplete: {error.strerror}; free some space, or write elsewhere"
    if isinstance(error, MemoryError):
        return "out of memory; close other programs, or use fewer words or units"
    return f"{type(error).__name__}: {error}; set FLYVEC_DEBUG=1 to see where this came from"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(flyvec.__version__, prog_name="flyvec")
def main() -> None:
    """Learn sparse binary word codes from text, and query them.

    MODEL is a path, a URL, or a model that comes with flyvec, such as `english-2`.
    """


@main.command("compile")
def compile_() -> None:
    """Compile all kernels now, so that no later run has to."""
    flyvec.compile_kernels()


for _module in (analysis, demo, distill, drawing, exchange, hashing, matching, query, train):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            main.add_command(guarded(_command))


class _Stderr(logging.Handler):
    """Prints the log above any progress bar. Users' words in it must not steer the terminal."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        kind = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(kind + printable(record.getMessage()), sys.stderr)


def run() -> None:
    """The entry point of the process."""
    # Importing numba makes many objects and no garbage. Searching them costs a third of a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if sys.argv[1:2] == ["train"] and sys.platform == "linux":
        import ctypes

        # With an arena for each thread, glibc keeps a fifth of the peak as memory that none reuses.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    logging.basicConfig(handlers=[_Stderr()])
    if not {"-q", "--quiet"} & set(sys.argv):
        logging.getLogger("flyvec.runtime").setLevel(logging.INFO)  # It tells of compiling.
    warnings.showwarning = lambda message, *_, **__: logging.getLogger("flyvec").warning(message)
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, Python drops what a write leaves over. click flushes each line.
        sys.stdout = io.TextIOWrapper(os.fdopen(1, "wb", closefd=False), sys.stdout.encoding)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or pipe in its code page, which lacks most letters.
            keep = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if keep else "utf-8", errors="backslashreplace")
    try:
        # Patterns are ours to expand. click would turn `**` into folders and also their files.
        main(prog_name="flyvec", windows_expand_args=False)
    except SystemExit as stop:
        if isinstance(stop.code, int) and stop.code:
            # Files are cleaned up by now. Wait neither for a thread that is compiling a kernel, nor
            # for a second try at output that could not be written.
            os._exit(stop.code)
        raise
