"""The numbers of a style that are fitted on held-back songs, as its YAML file lists them."""

from typing import Annotated, Literal

import pydantic

from chordwire.chords.submodels import SUBMODELS

# Fitted weights lie within about 1.5 of zero. Far beyond that, odds overflow float32.
LARGEST_WEIGHT = 3.0

Weight = Annotated[float, pydantic.Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]
Exponent = Annotated[float, pydantic.Field(ge=0, le=LARGEST_WEIGHT)]
Smoothing = Annotated[float, pydantic.Field(ge=1, le=1e6)]
LogOdds = Annotated[float, pydantic.Field(ge=-30, le=30)]
Songbook = Literal["pop", "standards", "traditional", "any"]


class _Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SubmodelWeights(_Section):
    """A submodel's exponent in each of its uses.

    `filter` is for a beat that is over, `follow` and `ahead` for one that is starting, and `take`
    for a whole take.
    """

    smoothing: Smoothing = 64.0
    filter: Exponent = 0.0
    follow: Exponent = 0.0
    ahead: Exponent = 0.0
    take: Exponent = 0.0


class BigramWeights(_Section):
    """The bigram's exponent and its extra log-odds of staying.

    The other three are exponents of the filter's whole belief, when a chord is chosen from it.
    """

    smoothing: Smoothing = 16.0
    weight: Exponent = 1.0
    stay: Weight = 0.0
    follow: Exponent = 1.0
    ahead: Exponent = 1.0
    take: Exponent = 1.0


class MemoryWeights(_Section):
    """Log-odds that an earlier beat predicts this one, for each thing that they have in common."""

    any_beat: LogOdds = -9.0
    last_beats: LogOdds = 2.5
    last_bars: LogOdds = 0.5
    note_on_beat: LogOdds = 1.5
    whole_bars: LogOdds = 2.0
    pairs_of_bars: LogOdds = 1.0
    fours_of_bars: LogOdds = 1.0
    distance: LogOdds = 0.0


class NetworkWeights(_Section):
    """The songbook whose chords the network expects, and its share of the odds under a voice."""

    songbook: Songbook = "any"
    weight: float = pydantic.Field(default=0.0, ge=0, le=1)


class Weights(_Section):
    """All that is fitted. A submodel that is not listed is off, and so is an absent memory."""

    submodels: dict[str, SubmodelWeights] = pydantic.Field(min_length=1)
    bigram: BigramWeights = BigramWeights()
    memory: MemoryWeights | None = None
    network: NetworkWeights = NetworkWeights()

    @pydantic.field_validator("submodels")
    @classmethod
    def _known(cls, submodels: dict[str, SubmodelWeights]) -> dict[str, SubmodelWeights]:
        for name in submodels.keys() - SUBMODELS.keys():
            raise ValueError(f"no submodel named {name!r}: choose from {', '.join(SUBMODELS)}")
        return submodels


Nats = Annotated[float, pydantic.Field(ge=0, le=20)]


class Habits(_Section):
    """How the accompanist weighs its wishes against the log-odds of a chord's root."""

    fit: Nats = 1.5  # for a melody that lies on chord tones
    clash: Nats = 0.5  # against a melody a semitone off them
    convention: float = pydantic.Field(default=0.3, gt=0, le=20)  # for the songbook's own kinds
    caution: Nats = 0.3  # for the likely triad on a root: an unlikely one leaves the key
    safety: Nats = 12.0  # under a voice, against a chord from outside the key
    variety: Nats = 0.0  # for the songbook's rarer roots, which its commonest would crowd out
    plainness: LogOdds = 0.2  # against each tone beyond a triad
    steadiness: Nats = 0.35  # against a change in the middle of the bar
