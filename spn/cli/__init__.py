"""The `spn` command. Each subcommand imports its work when it runs, so `--help` is instant."""

import atexit
import gc
import io
import sys
import traceback

import typer

from spn.cli import cameras, cluster, demo, identify, integrity, localize
from spn.cli.output import FAILED, complain
from spn.errors import SpnError

app = typer.Typer(
    help="Which camera took this photo, and was it altered?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.add_typer(cameras.commands)
app.command()(identify.identify)
app.command()(localize.localize)
app.command()(cluster.cluster)
app.command()(integrity.sign)
app.command()(integrity.verify)


def main() -> None:
    # Walking PyTorch's objects, as it loads and again at exit, would take a third of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a file name's script.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="spn")
    except SystemExit as stop:  # Typer answers a closed pipe with 1, which here means "tampered".
        sys.exit(FAILED if isinstance(stop.__context__, BrokenPipeError) else stop.code)
    except (SpnError, OSError) as error:
        complain(error)
        sys.exit(FAILED)
    except Exception:  # Python's own status for a crash is 1, which here means "tampered".
        traceback.print_exc()
        sys.exit(FAILED)
