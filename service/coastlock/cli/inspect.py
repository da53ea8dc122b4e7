"""`coastlock inspect`: what a file holds, how we would read it, and a profile to start from."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coastlock.cli.app import RadarFile, app
from coastlock.errors import InputError

if TYPE_CHECKING:
    from coastlock.dwell.radar_profile import RadarProfile


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A dwell, under any names.")],
    radar: RadarFile = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the drafted profile here too.")
    ] = None,
) -> None:
    """Show what a file holds, how it would be read and what it lacks, and draft a profile."""
    from coastlock.dwell.containers.detect import file_bytes
    from coastlock.dwell.draft import draft_profile
    from coastlock.dwell.radar_profile import RadarProfile
    from coastlock.dwell.survey import survey

    profile, body = RadarProfile.chosen(radar), file_bytes(file).toreadonly()
    container, items = survey(body)
    typer.echo(f"This {container} file holds:")
    width = min(40, max((len(item.shown) for item in items), default=0))
    for item in items:
        typer.echo(f"  {item.shown:<{width}}  {item.summary}")
    _show_reading(f"With the profile '{profile.name}'" if radar else "As it is", body, profile)
    if radar and not out:
        return
    draft = draft_profile(file.stem, items)
    if (drafted := RadarProfile.from_text(draft)).names or drafted.units or drafted.axes:
        _show_reading("With the draft below", body, drafted)
    typer.echo(f"\n# A draft radar profile. Check each line: it is guessed from one file.\n{draft}")
    if out:
        with out.open("x", encoding="utf-8") as target:
            target.write(draft)


def _show_reading(title: str, body: memoryview, radar: "RadarProfile") -> None:
    from coastlock.dwell.survey import reading

    try:
        lines = reading(body, radar)
    except InputError as error:
        typer.echo(f"\n{title}, it is refused: {error}")
    else:
        typer.echo("\n  ".join([f"\n{title}, it is read as:", *lines]))
