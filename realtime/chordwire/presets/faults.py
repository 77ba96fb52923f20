"""Turns a failed check of settings into a sentence for the person who typed them."""

import difflib
import reprlib
from collections.abc import Callable

import pydantic

# More than this and the file is the wrong kind of thing; listing the rest would not help.
_MOST_FAULTS = 5


def describe_faults(
    error: pydantic.ValidationError,
    schema: type[pydantic.BaseModel],
    spell: Callable[[str], str] = str,
) -> str:
    """Name each bad setting with its value, and suggest the key that a mistyped one resembles.

    `spell` gives a setting the name by which the person knows it.
    """
    faults = []
    for fault in error.errors()[:_MOST_FAULTS]:
        # A place in a list is left out, since the value that is shown says which is meant.
        key = ".".join(part for part in fault["loc"] if isinstance(part, str))
        name = spell(key) if key else ""
        if fault["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, schema.model_fields, n=1)
            faults.append(f"unknown setting {name!r}" + (f": try {close[0]!r}" if close else ""))
        elif fault["type"] == "value_error":
            faults.append(f"{name}: {fault['ctx']['error']}".removeprefix(": "))
        elif fault["type"] == "missing":
            faults.append(f"{name} is missing")
        elif fault["input"] is None:
            faults.append(f"{name} has no value")
        else:
            wanted = fault["msg"].replace("Input should", "it should").partition(", unable")[0]
            faults.append(
                f"{name} is {reprlib.repr(fault['input'])}: {_span(schema, key) or wanted}"
            )
    return "; ".join(faults)


def _span(schema: type[pydantic.BaseModel], key: str) -> str | None:
    """Return both limits of a number, where pydantic's message gives only the one passed."""
    rule = schema.model_json_schema()["properties"].get(key, {})
    rule = rule.get("anyOf", [rule])[0]
    if "minimum" not in rule or "maximum" not in rule:
        return None
    number = "whole number" if rule["type"] == "integer" else "number"
    return f"it should be a {number} from {rule['minimum']:g} to {rule['maximum']:g}"
