"""Turns a failed check of settings into a sentence for the person who typed them."""

import difflib
import reprlib

import pydantic

# More than this and the file is the wrong kind of thing; listing the rest would not help.
_MOST_FAULTS = 5


def describe_faults(error: pydantic.ValidationError, schema: type[pydantic.BaseModel]) -> str:
    """Name each bad setting with its value, and suggest the key that a mistyped one resembles."""
    faults = []
    for fault in error.errors()[:_MOST_FAULTS]:
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            close = difflib.get_close_matches(key, schema.model_fields, n=1)
            faults.append(f"unknown setting {key!r}" + (f": try {close[0]!r}" if close else ""))
        elif fault["type"] == "value_error":
            faults.append(f"{key}: {fault['ctx']['error']}".removeprefix(": "))
        elif fault["type"] == "missing":
            faults.append(f"{key} is missing")
        else:
            wanted = fault["msg"].replace("Input should", "it should")
            faults.append(f"{key} is {reprlib.repr(fault['input'])}: {wanted}")
    return "; ".join(faults)
