"""The operator's console: its page in `static`, and the data that the page draws."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
