"""The outcome of an evaluation, as rows of a table and as JSON."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from chordwire.disk import written_whole
from chordwire.presets.store import Kind

FORMAT_VERSION = 1

Scores = dict[str, float]

# Any other measure is shown by its name in the JSON file, with spaces.
_LABELS = {
    "precision": "note precision",
    "recall": "note recall",
    "f1": "note F1",
    "f1_off": "note F1, with ends",
    "f1_bent": "note F1, with bend",
    "f1_settled": "note F1, settled pitch",
    "frame_f1": "frame F1",
    "velocity_r": "velocity correlation",
    "delay_ms": "median delay (ms)",
    "delay_p95_ms": "95th percentile delay (ms)",
    "cpu": "CPU seconds a second",
    "root": "root accuracy",
    "weighted_root": "weighted root accuracy",
    "triad": "triad accuracy",
    "whole_take_root": "root accuracy, whole take",
}


@dataclass
class Report:
    """Scores by the name of what was evaluated. `recordings` holds them for each file as well."""

    kind: Kind
    count: int  # recordings, songs or pieces scored
    scores: dict[str, Scores]
    skipped: list[str]
    recordings: dict[str, dict[str, Scores]] = field(default_factory=dict)

    def rows(self) -> list[list[str]]:
        """Return a row for each measure: its name, then a figure for each thing evaluated."""
        measures = dict.fromkeys(name for scores in self.scores.values() for name in scores)
        return [
            [_label(name), *(_figure(name, each.get(name)) for each in self.scores.values())]
            for name in measures
        ]

    def write_json(self, path: Path, *, overwrite: bool) -> None:
        """Write everything. A figure that the material cannot give is left out."""
        document = {
            "format": FORMAT_VERSION,
            "kind": self.kind,
            "count": self.count,
            "scores": _finite(self.scores),
            "recordings": {name: _finite(each) for name, each in self.recordings.items()},
            "skipped": self.skipped,
        }
        with written_whole(path, overwrite=overwrite) as temporary:
            temporary.write_text(json.dumps(document, indent=2) + "\n", "utf-8")


def _finite(scores: dict[str, Scores]) -> dict[str, Scores]:
    return {
        name: {measure: value for measure, value in each.items() if math.isfinite(value)}
        for name, each in scores.items()
    }


def _label(measure: str) -> str:
    words = measure.replace("cross_entropy", "cross-entropy (bits)").replace("_", " ")
    return _LABELS.get(measure, words)


def _figure(measure: str, value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "-"
    if measure.endswith("_ms"):
        return f"{value:.0f}"
    # Most keys are silent in most frames, so a pitch model's bits are few.
    return f"{value:.5f}" if 0 < value < 0.1 and "entropy" in measure else f"{value:.3f}"
