"""Brings the fields and tables of an instrument of format 1 up to format 2."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_Tables = dict[str, NDArray[Any]]

_RENAMED = {
    "evidence_taps": "live_dense0",
    "evidence_key_bias": "live_dense0_bias",
    "evidence_gates": "live_gates",
    "evidence_gate_bias": "live_gates_bias",
    "evidence_recurrent": "live_recurrent",
    "evidence_head": "live_head",
    "evidence_head_bias": "live_head_bias",
    "evidence_output": "live_output",
    "evidence_output_bias": "live_output_bias",
}
# Format 1 had no output for when to start a note. These log-odds leave that to the settings.
_NEVER_FIRE = -30.0

# What the factory presets of format 1 set. A network of that format which names one of them as its
# base was made for these values, and not for those of today's network.
_DEFAULTS = {
    "start_probability": 0.5, "deadline_ms": 60, "latest_ms": 140, "sure_probability": 0.9,
    "patience_ms": 30, "late_start_probability": 0.95, "quietest_db": -40, "end_probability": 0.5,
    "end_lag_ms": 30, "hold_ms": 10, "bridge_dropouts": False, "shortest_repeat_ms": 65,
    "prior_weight": 0.2, "softest_playing_db": -38, "bend_alone": False,
    "narrow_gate": False, "gate_semitones": 1,
    "wait_log_odds": 0, "start_lag_ms": 0, "rest_patience_ms": 0, "talk_probability": 0.8,
}  # fmt: skip
_FACTORY = {
    "bass": {
        "deadline_ms": 85, "start_probability": 0.92, "sure_probability": 0.96, "patience_ms": 65,
        "quietest_db": -26,
    },
    "ensemble": {
        "start_probability": 0.7, "deadline_ms": 100, "sure_probability": 0.95, "patience_ms": 60,
        "end_lag_ms": 0, "late_start_probability": 0.99, "hold_ms": 30,
    },
    "guitar": {
        "start_probability": 0.68, "deadline_ms": 57, "end_lag_ms": -10, "end_probability": 0.2,
        "hold_ms": 20, "late_start_probability": 0.99, "sure_probability": 0.8, "patience_ms": 42,
        "latest_ms": 64,
    },
    "piano": {
        "start_probability": 0.75, "deadline_ms": 50, "sure_probability": 0.85, "patience_ms": 35,
        "prior_weight": 0.1, "late_start_probability": 0.99, "latest_ms": 68,
        "end_probability": 0.6, "end_lag_ms": 40,
    },
    "solo": {
        "high_pitch": 96, "deadline_ms": 95, "start_probability": 0.85, "patience_ms": 50,
        "end_lag_ms": 0, "quietest_db": -26, "hold_ms": 30, "late_start_probability": 0.98,
        "shortest_repeat_ms": 80,
    },
    "voice": {
        "low_pitch": 38, "high_pitch": 85, "deadline_ms": 115, "start_probability": 0.62,
        "hold_ms": 30, "sure_probability": 0.91, "patience_ms": 40, "late_start_probability": 0.97,
        "quietest_db": -22, "shortest_repeat_ms": 120, "bridge_dropouts": True, "prior_weight": 0.1,
    },
}  # fmt: skip


def holds_first_network(tables: _Tables) -> bool:
    """Return whether `tables` are those of a format 1 evidence model."""
    return not _RENAMED.keys().isdisjoint(tables)


def first_factory_settings(name: str) -> dict[str, Any]:
    """Return the settings of a factory instrument that have changed since format 1."""
    return _DEFAULTS | _FACTORY[name]


def described_network(tables: _Tables) -> tuple[dict[str, Any], _Tables]:
    """Return the `model` field for a format 1 network, and its tables as format 2 holds them.

    Tables of a wrong shape are passed on, for the instrument's own checks to name.
    """
    tables = {
        _RENAMED.get(name, name): np.atleast_2d(table) if name in _RENAMED else table
        for name, table in tables.items()
    }
    for name, value in (("live_output", 0.0), ("live_output_bias", _NEVER_FIRE)):
        if name in tables:
            column = np.full((*tables[name].shape[:-1], 1), value, np.float32)
            tables[name] = np.concatenate([tables[name], column], axis=-1)
    dense, recurrent, head = (
        tables[name].shape[axis] if name in tables else 0
        for name, axis in (("live_dense0", 1), ("live_recurrent", 0), ("live_head", 1))
    )
    live = {"dense": [dense], "recurrent": recurrent, "head": head}
    return {"hop_ms": 10, "features": ["spectra", "saliences", "levels"], "live": live}, tables
