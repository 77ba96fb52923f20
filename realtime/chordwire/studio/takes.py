"""The Takes view's end: the shelf, the long jobs with their progress, edits, sound and exports.

The engine is imported on first use, in a thread, so that the studio opens without waiting for it.
"""

import asyncio
import contextlib
import functools
import importlib
import itertools
import os
import secrets
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from aiohttp import hdrs, web

from chordwire.compiling import when_compiling
from chordwire.errors import ChordwireError
from chordwire.settings import Settings
from chordwire.studio.controls import for_the_window
from chordwire.studio.engraving import Engraver
from chordwire.studio.library import Library, file_stem
from chordwire.studio.play import Play
from chordwire.studio.setup import Setup
from chordwire.studio.shelf import TAKE_SUFFIXES, Shelf, Shelved
from chordwire.studio.tabs import Tabs, fault_of
from chordwire.studio.threads import in_thread
from chordwire.studio.uploads import LARGEST_UPLOAD_BYTES, receive

if TYPE_CHECKING:
    from chordwire.studio.open_take import OpenTake, Progress

# Each holds its decoded sound on the disk, and its notes in memory.
_MOST_OPEN = 4
_PROGRESS_EVERY_S = 0.1
_LONGEST_PIECE_FRAMES = 1 << 18
# Enough to load the engine and find a long take's bars, but Ctrl-C does not wait for a compiler.
_CLOSING_S = 15.0
# What was set for the last song would override the sheet.
_AS_WRITTEN: dict[str, Any] = {"transpose": 0, "key": None, "bpm": None, "meter": None}

_Suffix = Literal[".mid", ".musicxml", ".cho", ".wav"]
_Stem = Literal["original", "notes", "band"]


class _CancelledError(Exception):
    """Unwinds a thread whose job nobody waits for any more."""


async def _open_take_class() -> type["OpenTake"]:
    await in_thread(importlib.import_module, "chordwire.studio.open_take")
    from chordwire.studio.open_take import OpenTake

    return OpenTake


class Takes:
    """Publishes "takes", and announces each "take_changed"."""

    def __init__(self, tabs: Tabs, setup: Setup, play: Play, library: Library) -> None:
        self._tabs, self._setup, self._play, self._library = tabs, setup, play, library
        self._shelf, self._engraver = Shelf(library), Engraver()
        self._rows: list[dict[str, Any]] = []
        self._open: dict[str, OpenTake] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._listening = asyncio.Lock()
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._busy: dict[str, dict[str, Any]] = {}
        self._errors: dict[str, str] = {}
        self._dropped: set[str] = set()
        self._revisions: dict[str, int] = defaultdict(int)
        self._counter = itertools.count(1)
        self._scratch = tempfile.TemporaryDirectory(prefix="chordwire-", ignore_cleanup_errors=True)
        self._exports: dict[str, Path] = {}
        self._publish()
        play.on_stopped = lambda: tabs.start(self._keep_song_chords())
        tabs.offer(self.list_takes, self.open_take, self.cancel_take, self.remove_take)
        tabs.offer(self.edit_take, self.likely_chords, self.engrave_take, self.export_take)
        tabs.offer(self.sing_with_take, self.settle_take)
        self.routes = [
            web.post("/takes", self._receive),
            web.get("/takes/wave", self._wave),
            web.get("/takes/sound", self._sound),
            web.get("/takes/export/{ticket}", self._download),
        ]

    async def list_takes(self) -> None:
        """Look at the folder again, and get ready to open one of them."""
        self._rows = await in_thread(self._shelf.listing)
        self._publish()
        self._tabs.start(_open_take_class())

    async def open_take(self, name: str) -> dict[str, Any] | None:
        """Return what there is to draw of a take, and start on what is still to be found."""
        self._refuse_in_progress(name)
        self._close_if_stale(name)
        if name not in self._open and name not in self._jobs and name not in self._errors:
            await self._load(name)
        if not (take := self._open.get(name)):
            return None
        revision = self._revisions[name]
        return await in_thread(take.view) | {"name": name, "revision": revision}

    async def cancel_take(self, name: str, keep: bool = False) -> None:
        """Stop a take's job, or forget its error. Our copy of a file just dropped goes too."""
        if job := self._jobs.get(name):
            job.cancel()
            await asyncio.wait([job])
        self._errors.pop(name, None)
        if name in self._dropped and not keep:
            self._dropped.remove(name)
            path = self._shelf.find(name).path
            try:
                path.unlink()
            except PermissionError:  # On Windows the listener may not have let go of it yet.
                await asyncio.sleep(1)
                path.unlink()
        await self.list_takes()

    async def remove_take(self, name: str) -> str:
        """Put a take aside, and return where. Nothing is deleted."""
        self._refuse_in_progress(name)
        await self.cancel_take(name, keep=True)
        async with self._turns[name]:
            self._open.pop(name, None)
            self._dropped.discard(name)
            folder = self._shelf.remove(self._shelf.find(name))
        await self.list_takes()
        self._changed(name)
        return str(folder)

    async def settle_take(self, name: str, keep_edits: bool) -> None:
        """Go on with the edits of a take whose file has changed, or put them aside."""
        async with self._turns[name]:
            take = await self._finished(name)
            if keep_edits:
                await in_thread(take.accept_file)
            elif take.file_has_changed:
                self._shelf.put_edits_aside(self._shelf.find(name))
                del self._open[name]
        await self.list_takes()
        self._changed(name)

    async def edit_take(self, name: str, edit: dict[str, Any]) -> None:
        """Change a take, and save it."""
        settings = edit.get("settings", {})
        self._setup.checked(Settings(), settings)
        async with self._turns[name]:
            take = await self._finished(name)
            if "preset" in settings:
                self._start(name, self._hear_again(name, take, settings["preset"]))
                return
            await in_thread(take.edit, edit)
            self._changed(name)
        if edit.get("kind") in ("title", "undo", "redo"):
            await self.list_takes()

    async def likely_chords(self, name: str, start_s: float, end_s: float) -> list[str]:
        """Return the chords to pick among."""
        return await in_thread((await self._finished(name)).likely_chords, start_s, end_s)

    async def engrave_take(self, name: str) -> list[str]:
        """Return the lead sheet's pages, as SVG."""
        path = await self._written(name, ".musicxml")
        musicxml = path.read_text("utf-8")
        path.unlink()
        return await self._engraver.pages(musicxml)

    async def export_take(self, name: str, suffix: _Suffix, stems: list[_Stem]) -> str:
        """Write a file for the browser to fetch, and return its address."""
        if suffix == ".wav" and not stems:
            raise ChordwireError("the mix would be silent: switch on the original, notes or band")
        path = await self._written(name, suffix, stems)
        self._exports[ticket := path.parent.name] = path
        return f"takes/export/{ticket}"

    async def sing_with_take(self, name: str) -> None:
        """Keep the take's lead sheet among the songs, and choose it."""
        take = await self._finished(name)
        sheet = await self._written(name, ".musicxml", melody_only=True)
        song = self._library.keep_song(sheet.stem, sheet.suffix, sheet.read_bytes())
        self._setup.offer({})
        band = {k: v for k, v in take.history.draft.settings.items() if k in ("style", "pattern")}
        await self._play.change({"song": str(song), "chords": True} | _AS_WRITTEN | band)

    async def close(self) -> None:
        """Save the last run's chords, stop the jobs, and clear away the exports."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._keep_song_chords(), _CLOSING_S)
        for job in self._jobs.values():
            job.cancel()
        await self._engraver.close()
        self._scratch.cleanup()

    async def _keep_song_chords(self) -> None:
        """Save the edits of takes that followed a song, while its chords are still known."""
        for name in list(self._play.song_chords):
            with contextlib.suppress(ChordwireError):
                await self._finished(name)
            self._play.song_chords.pop(name, None)

    async def _load(self, name: str) -> None:
        opened, shelved = await _open_take_class(), self._shelf.find(name)
        history = await in_thread(self._shelf.history, shelved)
        if name in self._open or name in self._jobs:  # Another tab was quicker.
            return
        if history:
            self._hold(name, opened(shelved, history))
        else:
            self._start(name, self._hear(name, shelved))
            self._rows = await in_thread(self._shelf.listing)

    async def _finished(self, name: str) -> "OpenTake":
        """Return a take once it has its chords."""
        self._close_if_stale(name)
        if name not in self._open and name not in self._jobs:
            await self._load(name)
        if job := self._jobs.get(name):
            await asyncio.wait([job])
        if name not in self._open:
            raise ChordwireError(self._errors.get(name, "the take was closed"))
        return self._open[name]

    def _refuse_in_progress(self, name: str) -> None:
        if name == self._play.take_in_progress:
            raise ChordwireError("this take is still being played: stop first")

    def _close_if_stale(self, name: str) -> None:
        if name in self._open and name not in self._jobs and self._open[name].is_stale:
            del self._open[name]
            self._changed(name)

    def _hold(self, name: str, take: "OpenTake") -> None:
        idle = [n for n in self._open if n not in self._jobs and not self._turns[n].locked()]
        for oldest in idle[: max(len(self._open) + 1 - _MOST_OPEN, 0)]:
            del self._open[oldest]
        self._open[name] = take

    def _start(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        def tidy(task: asyncio.Task[None]) -> None:
            if fault := fault_of(task).replace(f"{self._library.takes}{os.sep}", ""):
                self._errors[name] = for_the_window(fault)
            if name in self._open and self._open[name].history.draft.chords is None:
                del self._open[name]
            del self._jobs[name], self._busy[name]
            self._publish()
            if not task.cancelled():
                self._changed(name)

        self._errors.pop(name, None)
        self._jobs[name] = self._tabs.start(work)
        self._jobs[name].add_done_callback(tidy)
        self._show(name, "Waiting", None)

    async def _hear(self, name: str, shelved: Shelved) -> None:
        hear = functools.partial((await _open_take_class()).heard, shelved)
        async with asyncio.Lock() if shelved.midi else self._listening:
            take = await self._stage(name, "Reading" if shelved.midi else "Listening", hear)
        self._hold(name, take)
        self._changed(name)
        find = functools.partial(take.find_chords, self._play.song_chords.get(name, []))
        await self._stage(name, "Finding the chords", find)
        self._play.song_chords.pop(name, None)
        self._dropped.discard(name)

    async def _hear_again(self, name: str, take: "OpenTake", preset: str | None) -> None:
        async with self._listening:
            await self._stage(name, "Listening", lambda tell: take.hear_again(preset, tell))

    async def _stage(self, name: str, stage: str, work: Callable[["Progress"], Any]) -> Any:
        """Run `work` in a thread, and show its progress. Cancelling stops it at its next report."""
        loop, told_s, wanted = asyncio.get_running_loop(), 0.0, True

        def show(text: str, share: float | None) -> None:
            loop.call_soon_threadsafe(lambda: self._show(name, text, share) if wanted else None)

        def progress(share: float) -> None:
            nonlocal told_s
            if not wanted:
                raise _CancelledError
            if time.monotonic() - told_s > _PROGRESS_EVERY_S:
                told_s = time.monotonic()
                show(stage, share)

        self._show(name, stage, None)
        try:
            with when_compiling(lambda: show("Compiling the engine, only this once", None)):
                return await in_thread(work, progress)
        finally:
            wanted = False

    async def _written(
        self, name: str, suffix: str, stems: Sequence[_Stem] = (), *, melody_only: bool = False
    ) -> Path:
        take = await self._finished(name)
        stem = file_stem(take.history.draft.title)
        path = Path(self._scratch.name, secrets.token_hex(8), stem + suffix)
        await in_thread(take.write, path, stems, melody_only=melody_only)
        return path

    def _show(self, name: str, stage: str, share: float | None) -> None:
        self._busy[name] = {"stage": stage, "share": share}
        self._publish()

    def _changed(self, name: str) -> None:
        self._revisions[name] = next(self._counter)
        self._tabs.announce("take_changed", {"name": name})

    def _publish(self) -> None:
        rows = [
            row | {"busy": self._busy.get(row["name"]), "error": self._errors.get(row["name"], "")}
            for row in self._rows
        ]
        accepted = {"limit_bytes": LARGEST_UPLOAD_BYTES, "suffixes": sorted(TAKE_SUFFIXES)}
        self._tabs.publish("takes", {"folder": str(self._library.takes), "takes": rows, **accepted})

    async def _receive(self, request: web.Request) -> web.Response:
        folder, wanted = self._library.takes, "a recording or a MIDI file"
        path = await receive(request, folder, TAKE_SUFFIXES, wanted, place=self._shelf.place)
        self._dropped.add(path.name)
        self._rows = await in_thread(self._shelf.listing)
        shelved = self._shelf.find(path.name)
        self._start(path.name, self._hear(path.name, shelved))
        return web.Response(text=path.name)

    async def _wave(self, request: web.Request) -> web.Response:
        name = request.query.get("name", "")
        take = self._open.get(name) or await self._finished(name)
        return web.Response(body=await in_thread(take.wave))

    async def _sound(self, request: web.Request) -> web.Response:
        start, frames = (request.query.get(name, "") for name in ("start", "frames"))
        are_numbers = all(text.isdecimal() and len(text) < 12 for text in (start, frames))
        if not (are_numbers and 0 < int(frames) <= _LONGEST_PIECE_FRAMES):
            raise web.HTTPBadRequest
        take = await self._finished(request.query.get("name", ""))
        return web.Response(body=await in_thread(take.sound, int(start), int(frames)))

    async def _download(self, request: web.Request) -> web.StreamResponse:
        if not (path := self._exports.get(request.match_info["ticket"])):
            raise web.HTTPNotFound
        headers = {
            hdrs.CONTENT_TYPE: "application/octet-stream",
            hdrs.CONTENT_DISPOSITION: f"attachment; filename*=UTF-8''{quote(path.name)}",
        }
        return web.FileResponse(path, headers=headers)
