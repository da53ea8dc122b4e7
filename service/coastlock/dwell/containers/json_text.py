"""JSON, for small dwells: one object with a member for each variable."""

import json
from typing import Any

import jiter

from coastlock.dwell.containers import objects
from coastlock.dwell.limits import (
    MAX_JSON_BYTES,
    MAX_JSON_DEPTH,
    MAX_JSON_VALUES,
    Budget,
    check_limit,
)
from coastlock.dwell.names import shown
from coastlock.dwell.variable import Entry
from coastlock.errors import InputError, TooLargeError

# What a number, and a list or object, take once parsed.
_VALUE_BYTES, _CONTAINER_BYTES = 56, 160


def entries(body: memoryview, budget: Budget) -> list[Entry]:
    return objects.entries(parse_object(body, budget))


def parse_object(body: memoryview, budget: Budget) -> dict[str, Any]:
    """NaN and Infinity are taken as Python writes them, and a repeated key is refused."""
    check_limit("the JSON", len(body), MAX_JSON_BYTES, "bytes")
    budget.allocate(2 * len(body))
    try:
        text = str(body, json.detect_encoding(bytes(body[:4]))).encode()
        values, containers = text.count(b","), text.count(b"[") + text.count(b"{")
        check_limit("the JSON", values + containers, MAX_JSON_VALUES, "values")
        budget.allocate(values * _VALUE_BYTES + containers * _CONTAINER_BYTES)
        content = jiter.from_json(text, allow_inf_nan=True, catch_duplicate_keys=True)
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise TooLargeError(f"the JSON nests deeper than {MAX_JSON_DEPTH} levels") from error
        cause = "is truncated" if str(error).startswith("EOF") else "is not valid"
        raise InputError(f"the JSON {cause}: {shown(error)}") from error
    if not isinstance(content, dict):
        raise InputError(f"the JSON is a {type(content).__name__}; expected an object")
    return content
