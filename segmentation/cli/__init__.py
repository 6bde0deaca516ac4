"""The `segmentation` command. Its modules import the library only once a command runs."""

import typer

from segmentation.cli import edits, fit, use
from segmentation.cli.console import run

app = typer.Typer(
    help="Find named segments in a table, judge them, and score new rows.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(cls=edits.KeepingOrder)(fit.fit)
app.command()(use.assign)
app.command()(use.moves)
app.command()(use.sql)


def main() -> None:
    run(app)
