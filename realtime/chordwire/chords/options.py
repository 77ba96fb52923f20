"""The harmonizer's settings, checked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from chordwire.errors import ChordwireError
from chordwire.presets.faults import describe_faults

_Dial = Annotated[float, pydantic.Field(ge=0, le=1)]


class Options(pydantic.BaseModel):
    """The arguments of `Harmonizer`, which explains them."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    style: str | Path = "general"
    bpm: Annotated[float, pydantic.Field(ge=20, le=400)] | None = None
    beats_per_bar: Annotated[int, pydantic.Field(ge=1, le=16)] | None = None
    key: str | None = None
    timing: Literal["follow", "ahead"] = "follow"
    pattern: str | None = None
    richness: _Dial = 0.5
    brightness: _Dial = 0.5
    change_rate: _Dial = 0.5
    hold: bool = False

    def changed(self, values: Mapping[str, Any]) -> "Options":
        """Return these options with `values` in place, or raise ChordwireError."""
        try:
            return Options.model_validate({**dict(self), **values})
        except pydantic.ValidationError as error:
            raise ChordwireError(describe_faults(error, Options)) from None
