"""The `spn` command. Each subcommand imports its work when it runs, so `--help` is instant."""

import atexit
import gc
import io
import logging
import sys
import traceback
import warnings
from typing import Annotated

import typer

from spn.cli import cameras, cluster, compare, demo, identify, integrity, localize
from spn.cli.output import FAILED, complain
from spn.errors import SpnError

app = typer.Typer(
    help="Which camera took this photo, and was it altered?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"spn-forensics {version('spn-forensics')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the release.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """The options that come before a command."""


app.command()(demo.demo)
app.add_typer(cameras.commands)
app.command()(identify.identify)
app.command()(compare.compare)
app.command()(localize.localize)
app.command()(cluster.cluster)
app.command()(integrity.keygen)
app.command()(integrity.sign)
app.command()(integrity.verify)


def main() -> None:
    # The garbage collector would spend a third of a short run on PyTorch's objects, as PyTorch
    # loads and again at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a file name's script.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Pillow's warnings add nothing. Real damage raises an error that names the file, and the rest
    # concerns only tags that are not used.
    warnings.filterwarnings("ignore", module="PIL")
    # Dask logs a lost scheduler as a traceback, but the batch reports it with an error of its own.
    logging.getLogger("distributed.client").disabled = True
    try:
        # On Windows, Typer would take `photo[1].jpg` for a pattern, and open `photo1.jpg`.
        app(prog_name="spn", windows_expand_args=False)
    except SystemExit as stop:  # Typer answers a closed pipe with 1, which here means "tampered".
        sys.exit(FAILED if isinstance(stop.__context__, BrokenPipeError) else stop.code)
    except (SpnError, OSError) as error:
        complain(error)
        sys.exit(FAILED)
    except Exception:  # Python's own status for a crash is 1, which here means "tampered".
        traceback.print_exc()
        sys.exit(FAILED)
