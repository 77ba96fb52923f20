"""Snapshots as a display receives them, from a few values."""

from chordwire.live.protocol import Frame, Snapshot
from chordwire.settings import Settings


def received(sent):
    return Frame.decode(Frame(sent).encode(Snapshot()), Snapshot()).snapshot


def snapshot(*, status=(), choices=(), beat=None, beats_per_bar=4, bpm=120.0, **values):
    """`values` are the snapshot's own fields, settings, and the pitch, chords and key heard."""
    own = {name: values.pop(name) for name in Snapshot._fields if name in values}
    heard = {"pitch": None, "chord": "N", "next_chord": None, "key": None}
    heard = {name: values.pop(name, default) for name, default in heard.items()}
    pulse = {"beat": beat, "beats_per_bar": beats_per_bar, "bpm": bpm, "playing": beat is not None}
    sent = Snapshot(
        status=heard | {"beat": pulse} | dict(status),
        settings=Settings().model_dump(mode="json") | values,
        implied={"chords": values.get("style") is not None},
        choices=dict(choices),
        **own,
    )
    return received(sent)
