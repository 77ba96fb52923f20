"""The player's commands about the song. Reading and harmonizing never hold up the music."""

import threading
from collections import deque
from collections.abc import Callable

from chordwire.beat.clock import BeatClock
from chordwire.chords.style import load_style
from chordwire.errors import ChordwireError
from chordwire.music.song import Song
from chordwire.session import Session
from chordwire.settings import DEFAULT_STYLE
from chordwire.song.follower import SongFollower

NO_SONG = "There is no song: sing a verse and keep it, or start with --song."


def advice(song: Song, has_tempo: bool) -> list[str]:
    """Return what a player should know of a song that has just been read."""
    waits = not (len(song.melody) or song.bpm or has_tempo)
    wait = ["it has no melody and no tempo, so tap a bar to start it, or add --bpm"] * waits
    return [f"{song.title}: {warning}" for warning in (*song.warnings[:3], *wait)]


class Songs:
    """Called by the worker thread."""

    def __init__(self, session: Session, notify: Callable[[str], object]) -> None:
        self._session, self._notify = session, notify
        self._wanted: Callable[[], Song] | None = None
        self._running: Callable[[], Song] | None = None
        self._done: deque[Song | ChordwireError] = deque()

    def load(self, path: str | None) -> None:
        """Read a song in the background, or with None go on without one."""
        settings = self._session.settings

        def job() -> Song:
            from chordwire.song.harmonizing import load_song

            return load_song(str(path), load_style(settings.style or DEFAULT_STYLE), settings)

        self._wanted = job if path else None
        if not path:
            self._session.update(song=None)

    def keep_verse(self) -> None:
        """Make the verse just sung the song."""
        self._wanted = self._session.verse()

    def start_or_stop(self) -> None:
        place = self._session.status().song
        if place is None:
            self._notify(NO_SONG)
        elif place.state in ("counting", "playing"):
            self._session.stop()
        else:
            self._session.start()

    def loop_section(self) -> None:
        """Loop the section at the cursor, or leave the loop."""
        song, place = self._session.song, self._session.status().song
        if not (song and place):
            self._notify(NO_SONG)
            return
        starts = [section.bar for section in song.sections]
        first = max((bar for bar in starts if bar <= place.bar), default=0)
        last = min((bar for bar in starts if bar > place.bar), default=len(song.bars))
        self._session.update(loop=None if place.loop else (first + 1, last))

    def step(self) -> None:
        """Take up a song that is ready, and set about the one that is wanted."""
        if self._done:
            result, job, self._running = self._done.pop(), self._running, None
            if job is self._wanted:
                self._wanted = None
                self._take_up(result)
        if self._wanted and not self._running:
            self._running = self._wanted
            threading.Thread(target=self._work, args=[self._running], daemon=True).start()

    def _work(self, job: Callable[[], Song]) -> None:
        result: Song | ChordwireError = ChordwireError("the song could not be made")
        try:
            result = job()
            SongFollower(result, BeatClock())  # compiles its filter, if that is still to do
        except ChordwireError as error:
            result = error
        finally:
            self._done.append(result)

    def _take_up(self, result: Song | ChordwireError) -> None:
        if isinstance(result, ChordwireError):
            self._notify(str(result))
            return
        self._session.update(song=result)
        told = advice(result, self._session.settings.bpm is not None)
        self._notify(" ".join(told) or f"Following {result.title}: {len(result.bars)} bars.")
