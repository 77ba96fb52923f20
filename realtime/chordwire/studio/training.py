"""The Train view's end: the material, the trainer's process, and its verdict."""

import asyncio
import contextlib
import secrets
from collections.abc import Coroutine
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from aiohttp import web
from pydantic import Field

from chordwire.errors import ChordwireError
from chordwire.settings import Settings
from chordwire.studio.child import Child
from chordwire.studio.controls import for_the_window
from chordwire.studio.inputs import Inputs
from chordwire.studio.library import SONG_SUFFIXES, Library, file_stem, free_path
from chordwire.studio.play import Play
from chordwire.studio.setup import Setup
from chordwire.studio.shelf import TAKE_SUFFIXES
from chordwire.studio.tabs import Tabs, fault_of
from chordwire.studio.uploads import receive

Subject = Literal["instrument", "style"]

# A few lines of what it last said are enough to answer a prompt by.
_LOG_LINES = 6


class Trainer(NamedTuple):
    """Only the command line may know the trainer, so it names the module to run."""

    module: str
    install: str  # the command that is needed first, if its libraries are missing


class _Kind(NamedTuple):
    setting: str
    suffixes: frozenset[str]
    wanted: str


_KINDS = {
    "instrument": _Kind("preset", TAKE_SUFFIXES | {".csv"}, "a recording, or its notes"),
    "style": _Kind("style", SONG_SUFFIXES, "a lead sheet"),
}


class Training:
    """Publishes "training". One job runs at a time, and goes on when its page closes."""

    def __init__(
        self,
        tabs: Tabs,
        setup: Setup,
        play: Play,
        inputs: Inputs,
        library: Library,
        trainer: Trainer,
    ) -> None:
        self._tabs, self._setup, self._play, self._inputs = tabs, setup, play, inputs
        self._library, self._trainer = library, trainer
        self._job: asyncio.Task[None] | None = None
        self._choice: dict[str, str] = {}
        self._sounds: dict[str, Path] = {}
        self._state: dict[str, Any] = {"install": trainer.install}
        self._show(busy=None, error="", verdict=None, material=self._material())
        tabs.offer(self.record_lesson, self.train, self.stop_training)
        tabs.offer(self.clear_material, self.use_trained)
        self.routes = [
            web.post(f"/training/{{subject:{'|'.join(_KINDS)}}}", self._receive),
            web.get("/training/sound/{ticket}", self._sound),
        ]

    async def record_lesson(self, base: str) -> None:
        """Ask the player for notes and a tune, and add them to the material."""
        self._setup.checked(Settings(), {"preset": base})
        self._start(self._record(base))

    async def train(
        self, subject: Subject, base: str, name: Annotated[str, Field(max_length=200)]
    ) -> None:
        """Make a preset or a style of the material."""
        self._setup.checked(Settings(), {_KINDS[subject].setting: base})
        self._start(self._train(subject, base, name))

    async def stop_training(self) -> None:
        """Stop the job, or put the verdict away."""
        await self.close()
        self._show(verdict=None, error="")

    async def clear_material(self, subject: Subject) -> None:
        """Put the material aside, to start afresh."""
        if self._job:
            raise ChordwireError("stop training first")
        if (folder := self._library.training / subject).exists():
            self._library.put_aside([folder], "Training")
        self._show(material=self._material(), error="")

    async def use_trained(self) -> None:
        """Choose what was just trained."""
        await self._play.change(self._choice)
        self._show(verdict=None)

    async def close(self) -> None:
        """Stop the job."""
        if job := self._job:
            job.cancel()
            await asyncio.wait([job])

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._job:
            work.close()
            raise ChordwireError("it is busy already")

        def tidy(task: asyncio.Task[None]) -> None:
            self._job = None
            self._show(busy=None, error=self._plain(fault_of(task)), material=self._material())

        self._show(
            busy={"stage": "Getting ready", "share": None, "log": []}, error="", verdict=None
        )
        self._job = self._tabs.start(work)
        self._job.add_done_callback(tidy)

    async def _record(self, base: str) -> None:
        folder = free_path(self._library.training / "instrument", "Recorded", "")
        devices = self._setup.preferences.devices.model_dump()
        async with self._inputs.claimed("training"):
            await self._run(task="lesson", base=base, folder=str(folder), devices=devices)

    async def _train(self, subject: Subject, base: str, name: str) -> None:
        library = self._library
        folder = library.instruments if subject == "instrument" else library.styles
        output, material = free_path(folder, name, ".yaml"), library.training / subject
        result = await self._run(
            task=subject, base=base, material=str(material), output=str(output)
        )
        self._choice = {_KINDS[subject].setting: str(output)} if result["kept"] else {}
        if not result["kept"]:  # It is only a copy of its base.
            for path in (output, output.with_suffix(".npz")):
                path.unlink(missing_ok=True)
        sounds = {label: (secrets.token_hex(8), path) for label, path in result["sounds"].items()}
        self._sounds = {
            ticket: Path(path).replace(library.training / f"{label}.wav")
            for label, (ticket, path) in sounds.items()
        }
        self._setup.offer({})
        verdict = result | {
            "name": output.stem,
            "sentences": [self._plain(sentence) for sentence in result["sentences"]],
            "notes": [self._plain(note) for note in result["notes"]],
            "sounds": {label: f"training/sound/{ticket}" for label, (ticket, _) in sounds.items()},
        }
        self._show(verdict=verdict)

    async def _run(self, **order: Any) -> dict[str, Any]:
        """Show what the trainer reports, and return its verdict, if it comes to one."""
        verdict: dict[str, Any] = {}
        async with await Child.start(self._trainer.module) as trainer:
            trainer.order(**order)
            async for report in trainer.reports():
                busy = self._state["busy"]
                if "verdict" in report:
                    verdict = report["verdict"]
                elif "line" in report:
                    log = [*busy["log"], self._plain(report["line"])][-_LOG_LINES:]
                    self._show(busy=busy | {"log": log})
                else:
                    self._show(busy=busy | report)
        return verdict

    def _plain(self, text: str) -> str:
        for subject in _KINDS:
            text = text.replace(str(self._library.training / subject / "_")[:-1], "")
        return for_the_window(text.strip())

    def _material(self) -> dict[str, list[str]]:
        material: dict[str, list[str]] = {subject: [] for subject in get_args(Subject)}
        for subject, names in material.items():
            with contextlib.suppress(OSError):
                for path in sorted((self._library.training / subject).glob("[!.]*")):
                    name = file_stem(path.name)
                    names.append(
                        f"{name}: {len([*path.iterdir()])} files" if path.is_dir() else name
                    )
        return material

    def _show(self, **changes: Any) -> None:
        self._state |= changes
        self._tabs.publish("training", self._state)

    async def _receive(self, request: web.Request) -> web.Response:
        def place(folder: Path, stem: str, suffix: str) -> Path:
            """A recording finds its labels, and a single note its pitch, by the name."""
            path = folder / f"{file_stem(stem)}{suffix}"
            return free_path(folder, stem, suffix) if path.exists() else path

        subject = request.match_info["subject"]
        _, suffixes, wanted = _KINDS[subject]
        path = await receive(
            request, self._library.training / subject, suffixes, wanted, place=place
        )
        self._show(material=self._material(), error="")
        return web.Response(text=path.name)

    async def _sound(self, request: web.Request) -> web.StreamResponse:
        if not (path := self._sounds.get(request.match_info["ticket"])):
            raise web.HTTPNotFound
        return web.FileResponse(path)
