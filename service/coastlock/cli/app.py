"""The root command, which each module beside this one adds to."""

import typer

app = typer.Typer(
    help="Map sky-wave radar clutter as sea, land or boundary, and lock it to the coast.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    pass
