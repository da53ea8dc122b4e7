"""`coastlock models`: see and change what serves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coastlock.cli.app import (
    DataDir,
    Store,
    app,
)

if TYPE_CHECKING:
    from coastlock.cli.admin import Admin

models = typer.Typer(
    help="List, add, shadow, activate and roll back model versions.\n\n"
    "Changes go through the service that runs on the data folder. With none running, they are "
    "written to the store.",
    no_args_is_help=True,
)
app.add_typer(models, name="models")

Version = Annotated[str, typer.Argument(help="A number from `coastlock models list`.")]
Url = Annotated[
    str | None, typer.Option(help="A service elsewhere; its key is COASTLOCK_ADMIN_KEY.")
]
Revision = Annotated[
    int | None,
    typer.Option(min=0, help="Change nothing unless `revision` in `list --json` is still this."),
]


def _admin(
    data_dir: Path | None,
    model_store: Path | None,
    url: str | None = None,
    revision: int | None = None,
) -> "Admin":
    from coastlock.cli.admin import Admin
    from coastlock.settings import Settings

    return Admin(Settings.load(data_dir=data_dir, model_store=model_store), url, revision)


@models.command("list")
def list_versions(
    data_dir: DataDir = None,
    model_store: Store = None,
    url: Url = None,
    json: Annotated[bool, typer.Option("--json", help="As GET /v1/models gives it.")] = False,
) -> None:
    """The versions, and which one serves."""
    overview = _admin(data_dir, model_store, url).overview()
    if json:
        print(overview.model_dump_json(indent=2))
        return
    shadow = overview.shadow
    for entry in overview.versions:
        role = "shadow" if shadow and shadow.version == entry.version else ""
        role = "active" if entry.active else "damaged" if entry.error else role
        print(f"{entry.version:>4}  {role:<7}  {entry.summary}")
    if shadow and shadow.disagreement is not None:
        print(
            f"\nOn {shadow.dwells} live dwells, version {shadow.version} differs in "
            f"{shadow.disagreement:.1%} of cells and takes {shadow.shadow_ms:.1f} ms, "
            f"against {shadow.active_ms:.1f} ms."
        )


@models.command()
def add(
    folder: Annotated[Path, typer.Argument(help="What `train` or `adapt` wrote to --out.")],
    data_dir: DataDir = None,
    model_store: Store = None,
) -> None:
    """Verify a model and copy it into the store. What serves does not change."""
    print(f"Added version {_admin(data_dir, model_store).add(folder)}.")


@models.command()
def activate(
    version: Version,
    force: Annotated[
        bool,
        typer.Option("--force", help="Despite other classes or input, or no gain."),
    ] = False,
    data_dir: DataDir = None,
    model_store: Store = None,
    url: Url = None,
    if_revision: Revision = None,
) -> None:
    """Make a version serve, with no pause in service."""
    active = _admin(data_dir, model_store, url, if_revision).activate(version, force)
    print(f"Version {active} is active.")


@models.command()
def rollback(
    data_dir: DataDir = None,
    model_store: Store = None,
    url: Url = None,
    if_revision: Revision = None,
) -> None:
    """Undo the last activation. Each call goes one further back."""
    print(f"Version {_admin(data_dir, model_store, url, if_revision).roll_back()} is active.")


@models.command()
def shadow(
    version: Version,
    data_dir: DataDir = None,
    model_store: Store = None,
    url: Url = None,
    if_revision: Revision = None,
) -> None:
    """Score live dwells with a version too, without changing any answer."""
    _admin(data_dir, model_store, url, if_revision).start_shadow(version)
    print(f"Version {version} is the shadow; `coastlock models list` shows how it compares.")


@models.command()
def unshadow(
    data_dir: DataDir = None,
    model_store: Store = None,
    url: Url = None,
    if_revision: Revision = None,
) -> None:
    """Stop shadow scoring."""
    _admin(data_dir, model_store, url, if_revision).stop_shadow()
    print("No version is the shadow.")


@models.command()
def log(data_dir: DataDir = None, model_store: Store = None, url: Url = None) -> None:
    """Who changed what, and when."""
    for change in _admin(data_dir, model_store, url).overview().changes:
        what = f"{change.action} {change.version}{' (forced)' if change.forced else ''}"
        print(f"{change.time:%Y-%m-%d %H:%M:%S} UTC  {what:<22}  {change.actor}")
