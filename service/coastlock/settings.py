"""What an operator can set. Each field is also a `COASTLOCK_*` variable; empty means unset."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from coastlock.errors import InputError

MIB = 1 << 20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="COASTLOCK_",
        env_ignore_empty=True,
        allow_inf_nan=False,
        frozen=True,
        protected_namespaces=(),
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Field(default_factory=lambda: user_data_path("coastlock", appauthor=False))
    model_store: Path | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    land_mask: Path | None = None
    radar: Annotated[
        tuple[Path, ...], NoDecode
    ] = ()  # profiles; a variable lists them as PATH does
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    api_key: SecretStr | None = None
    admin_key: SecretStr | None = None

    max_body_mib: PositiveInt = 320
    max_in_flight_mib: PositiveInt = 512
    upload_stall_s: PositiveFloat = 10
    download_stall_s: PositiveFloat = 20
    dwell_deadline_s: PositiveFloat = 60
    stale_fix_s: PositiveFloat = 600
    fix_log_days: PositiveFloat = 90
    fix_log_mib: PositiveInt = 4096

    record_dir: Path | None = None
    record_dwells: PositiveInt = 64
    record_mib: PositiveInt = 2048
    record_interval_s: float = Field(60, ge=0)

    redis_url: SecretStr | None = None  # it may hold a password
    accept_lossy_redis: bool = False
    workers: int | None = Field(None, ge=0)  # queued dwells at once; by default one a core
    queue_mib: PositiveInt = 2048
    result_ttl_s: PositiveFloat = 21_600
    max_scan_dwells: int = Field(256, ge=1, le=4096)
    lease_s: PositiveFloat = 8
    redis_timeout_s: PositiveFloat = 10
    metrics_port: int | None = Field(None, ge=0, le=65535)

    @field_validator("api_key", "admin_key", mode="before")
    @classmethod
    def _trim(cls, key: object) -> object:
        """A key read from a file ends in a newline, which no header can carry."""
        return (key.strip() or None) if isinstance(key, str) else key

    @field_validator("device", "log_level", mode="before")
    @classmethod
    def _lower(cls, word: object) -> object:
        return word.lower() if isinstance(word, str) else word

    @field_validator("data_dir", "model_store", "land_mask", "record_dir")
    @classmethod
    def _expand(cls, path: Path | None) -> Path | None:
        """No shell has done it for a variable from a unit file."""
        return path and path.expanduser()

    @field_validator("radar", mode="before")
    @classmethod
    def _split(cls, paths: Any) -> list[Path]:
        listed = (
            paths.replace(",", os.pathsep).split(os.pathsep) if isinstance(paths, str) else paths
        )
        return [Path(path.strip()).expanduser() for path in map(str, listed) if path.strip()]

    @classmethod
    def load(cls, **options: Any) -> Self:
        """The environment, overridden by each of a command's options that is not None."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            source = f"COASTLOCK_{name.upper()}"
            if options.get(name) is not None:
                source = f"--{name.replace('_', '-')}"
            raise InputError(f"{source} is {first['input']!r}: {first['msg']}") from error

    @property
    def store_path(self) -> Path:
        return self.model_store or self.data_dir / "models"
