"""Telling our own messages, come back through a DAW's MIDI thru, from what a player plays."""

from collections import Counter, deque
from typing import NamedTuple

import mido

from chordwire.music.midi import PARAMETER_HIGH

# Longer than the way through any DAW, with its buffers and its delay compensation.
_LONGEST_ECHO_S = 0.5

ECHO_NOTICE = (
    "Chordwire's own notes are coming back into --midi-in, and are ignored. Turn off MIDI thru, "
    "or the monitoring of Chordwire's port, on the track that sends to it."
)


class _Trace(NamedTuple):
    time_s: float
    content: tuple[int, ...]
    channel: int


def _starts(message: mido.Message) -> bool:
    return bool(message.type == "note_on" and message.velocity)


def _trace(message: mido.Message, time_s: float) -> _Trace:
    """A DAW may change the channel, and the way in which a note's end is written."""
    if message.type in ("note_on", "note_off"):
        content = (0, message.note, message.velocity if _starts(message) else 0)
    else:
        status, *data = message.bytes()
        content = (status >> 4, *data)
    return _Trace(time_s, content, message.channel)


class MidiEcho:
    """Each message that was sent accounts for one like it that arrives soon after.

    A player's keys are sent on, so a key struck twice alike looks like an echo. It is taken for one
    only while the last messages have come back too.
    """

    def __init__(self) -> None:
        self.heard = False
        """Whether the last of our notes came back."""
        self._sent: deque[_Trace] = deque()
        self._keys_down: set[int] = set()
        self._struck_s: dict[tuple[int, ...], float] = {}
        self._echoes_down: Counter[int] = Counter()

    def sent(self, message: mido.Message, now_s: float) -> None:
        """Take a channel message that has gone out."""
        self._forget(now_s)
        self._sent.append(_trace(message, now_s))

    def is_echo(self, message: mido.Message, now_s: float) -> bool:
        """Take a message that has arrived, and say whether it is one of ours."""
        if not hasattr(message, "channel"):
            return False
        self._forget(now_s)
        trace = _trace(message, now_s)
        ours = next((sent for sent in self._sent if sent.content == trace.content), None)
        if ours and self._accounts_for(ours, trace, message):
            self._sent.remove(ours)
            if _starts(message):
                self.heard = True
                self._echoes_down[message.note] += 1
            elif message.type in ("note_on", "note_off"):
                self._echoes_down[message.note] -= 1
            elif message.is_cc(
                PARAMETER_HIGH
            ):  # It goes out before any note, and no hand sends it.
                self.heard = True
            return True
        if _starts(message):
            self._keys_down.add(message.note)
            self._struck_s[trace.content] = now_s
        elif message.type in ("note_on", "note_off"):
            if message.note not in self._keys_down:
                del self._echoes_down[message.note]
            self._keys_down.discard(message.note)
        return False

    def _accounts_for(self, ours: _Trace, trace: _Trace, message: mido.Message) -> bool:
        if message.type not in ("note_on", "note_off"):
            return True
        if not _starts(message):
            # A player's own key must always be let go of.
            return self._echoes_down[message.note] > 0
        if self.heard:
            return True
        if trace.time_s - self._struck_s.get(trace.content, -1.0) < 2 * _LONGEST_ECHO_S:
            return message.note in self._keys_down  # No finger strikes a key that is down.
        return ours.channel == trace.channel or not self._struck_s

    def _forget(self, now_s: float) -> None:
        while self._sent and now_s - self._sent[0].time_s > _LONGEST_ECHO_S:
            kind, *data = self._sent.popleft().content
            if kind == 0 and data[1]:  # A note that never came back.
                self.heard = False
