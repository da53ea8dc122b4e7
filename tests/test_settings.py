import pytest

from coastlock.errors import InputError
from coastlock.settings import Settings


def test_an_option_beats_its_variable_and_an_empty_variable_is_unset(monkeypatch):
    for name, value in {"PORT": "1", "DEVICE": "cpu", "API_KEY": "", "ADMIN_KEY": " k\n"}.items():
        monkeypatch.setenv(f"COASTLOCK_{name}", value)
    settings = Settings.load(port=2, device=None)
    assert (settings.port, settings.device, settings.api_key) == (2, "cpu", None)
    assert settings.admin_key.get_secret_value() == "k"


def test_a_blank_key_is_no_key(monkeypatch):
    monkeypatch.setenv("COASTLOCK_API_KEY", " ")
    assert Settings.load().api_key is None


def test_values_are_taken_as_people_type_them(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = Settings.load(log_level="DEBUG", data_dir="~/radar")
    assert (settings.log_level, settings.store_path) == ("debug", tmp_path / "radar" / "models")


def test_a_bad_value_is_named_as_it_was_given(monkeypatch):
    with pytest.raises(InputError, match="--port is 70000"):
        Settings.load(port=70000)
    monkeypatch.setenv("COASTLOCK_MAX_BODY_MIB", "lots")
    with pytest.raises(InputError, match="COASTLOCK_MAX_BODY_MIB is 'lots'"):
        Settings.load()
