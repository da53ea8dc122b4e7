"""The operator's console: its page in `static`, and the data that the page draws."""
