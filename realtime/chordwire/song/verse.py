"""The notes of the verse that was sung last, in case it is to become the song."""

from collections import deque

from chordwire.music.note import Kind, NoteEvent

# Longer than a breath or a bar's rest between lines.
PAUSE_S = 5.0
# About ten minutes of singing.
_MOST_EVENTS = 4000
# After a pause, this few notes are a cough or a word, and not a new verse.
_STRAY_EVENTS = 12


class Verse:
    """Keeps the starts and ends of the notes since the last long pause."""

    def __init__(self) -> None:
        self._events: deque[NoteEvent] = deque(maxlen=_MOST_EVENTS)

    def hear(self, events: list[NoteEvent]) -> None:
        self._events += (event for event in events if event.kind in (Kind.ON, Kind.OFF))

    def until(self, now_s: float) -> list[NoteEvent]:
        """Return the verse, with the notes that still sound ending at `now_s`."""
        events = self._latest()
        ended = {event.note for event in events if event.kind is Kind.OFF}
        return events + [event.note.off(now_s) for event in events if event.note not in ended]

    def _latest(self) -> list[NoteEvent]:
        events = list(self._events)
        end = len(events)
        for index in reversed(range(1, end)):
            if (
                events[index].kind is Kind.ON
                and events[index].time_s - events[index - 1].time_s > PAUSE_S
            ):
                if end - index > _STRAY_EVENTS:
                    return events[index:end]
                end = index
        return events[:end]
