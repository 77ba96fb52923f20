"""The Play view's end of the engine: starting, changing and stopping a run, and the sound check."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any, Literal

from chordwire.devices.config import Config
from chordwire.errors import ChordwireError
from chordwire.live.protocol import MAX_FRAME_BYTES, Command, Frame, Snapshot, dial
from chordwire.live.routing import routed_alike
from chordwire.studio.child import Child
from chordwire.studio.controls import for_the_window
from chordwire.studio.inputs import Inputs
from chordwire.studio.library import Library
from chordwire.studio.readouts import Readouts
from chordwire.studio.setup import Setup
from chordwire.studio.tabs import Tabs

# A take's last save may wait for a slow disk, and a driver may take its time to let go.
_ENGINE_PATIENCE_S = 20.0

_Action = Literal["tap", "panic"]


class Play:
    """Publishes "run" and "sound_check", and announces each "frame"."""

    def __init__(self, tabs: Tabs, setup: Setup, inputs: Inputs, library: Library) -> None:
        self._tabs, self._setup, self._inputs, self._library = tabs, setup, inputs, library
        self._engine: asyncio.Task[Child] | None = None
        self._devices_known: object = None
        self._job: asyncio.Task[None] | None = None
        self._link: asyncio.StreamWriter | None = None
        self._wanted = self._again = False
        self._sent = 0
        self._unconfirmed: set[str] = set()
        self._run: dict[str, Any] = {}
        self._show(state="stopped", progress="", error="", warnings=[], take="", route="")
        tabs.offer(self.start, self.stop, self.change, self.prefer, self.press, self.check_sound)

    @property
    def take_in_progress(self) -> str:
        """The name of the file that is being played into."""
        return str(self._run["take"]) if self._link else ""

    def warm_up(self) -> asyncio.Task[Child]:
        """Have an engine ready. The first after an install compiles while the player chooses."""
        self._engine = self._engine or self._tabs.start(self._new_engine())
        return self._engine

    async def start(self) -> None:
        """Start playing, unless another tab has."""
        if not self._job:
            self._wanted = True
            self._show(state="starting", error="", take="")
            self._job = self._tabs.start(self._play())

    async def stop(self) -> None:
        """Stop playing, or the sound check. The take is saved."""
        self._wanted = self._again = False
        if self._link:
            self._show(state="stopping")
            self._send(Command("quit"))
        elif self._job and self._run["state"] != "stopping":
            self._job.cancel()
        if self._job:
            await asyncio.wait([self._job], timeout=_ENGINE_PATIENCE_S)
        if self._job:  # The engine hangs.
            self._job.cancel()
            await asyncio.wait([self._job])

    async def change(self, settings: dict[str, Any]) -> None:
        """Change settings, at once if playing."""
        old = self._setup.settings
        new = self._setup.checked(old, settings)
        values = new.model_dump(mode="json", include=set(settings))
        self._setup.remember(settings=self._setup.preferences.settings | values)
        if self._link and routed_alike(old, new):
            self._unconfirmed |= values.keys()
            self._send(Command("update", values))
        else:
            self._restart()

    async def prefer(
        self,
        devices: dict[str, Any] | None = None,
        record: bool | None = None,
        send_clock: bool | None = None,
        theme: str | None = None,
    ) -> None:
        """Change devices or ports, or what is no setting. A run goes on as a new take."""
        chosen = self._setup.preferences.devices
        if devices is not None:
            given = Config(**devices)
            # Each backend has names of its own.
            same = given.backend is None or given.uses_jack == chosen.uses_jack
            chosen = (
                chosen.model_copy(update=given.model_dump(exclude_unset=True)) if same else given
            )
        changes = {"devices": chosen, "record": record, "send_clock": send_clock, "theme": theme}
        before = self._plan()
        self._setup.remember(**{k: v for k, v in changes.items() if v is not None})
        if self._plan() != before:
            self._restart()

    async def press(self, action: _Action) -> None:
        """Pass one of the engine's actions on."""
        self._send(Command(action))

    async def check_sound(self) -> None:
        """Run `doctor`'s checks, and show each finding as it comes."""
        if self._job:
            raise ChordwireError("stop playing first")
        self._job = self._tabs.start(self._check_sound())

    async def close(self) -> None:
        """Stop, and end the engine's process."""
        await self.stop()
        await self._drop_engine()

    def _plan(self) -> dict[str, Any]:
        plan = self._setup.preferences.model_dump(include={"devices", "record", "send_clock"})
        if plan["devices"]["clock"]:  # The host's clock is the only one.
            plan["send_clock"] = False
        return plan

    def _restart(self) -> None:
        self._again = self._wanted
        self._send(Command("quit"))

    def _send(self, command: Command) -> None:
        if self._link:
            self._sent += 1
            self._link.write(command.encode())

    def _show(self, **changes: Any) -> None:
        self._run |= changes
        self._tabs.publish("run", self._run)

    async def _new_engine(self) -> Child:
        self._devices_known = None
        engine = await Child.start("chordwire.studio.engine", patience_s=_ENGINE_PATIENCE_S)
        try:
            engine.order(task="warm_up")
            async for report in engine.reports():
                self._setup.offer(report.get("choices", {}))
                self._show(progress=report.get("progress", ""))
        except BaseException:
            await engine.stop()
            raise
        finally:
            self._show(progress="")
        return engine

    async def _drop_engine(self) -> None:
        starting, self._engine = self._engine, None
        if starting:
            starting.cancel()
            await asyncio.wait([starting])
            if not (starting.cancelled() or starting.exception()):
                await starting.result().stop()

    @contextlib.asynccontextmanager
    async def _engine_for(self, job: str) -> AsyncIterator[Child]:
        """Lend the engine with the microphone. One whose job went wrong is not used again."""
        async with self._inputs.claimed(job):
            # PortAudio lists the devices only once in a process's life.
            if self._devices_known not in (None, self._inputs.names):
                await self._drop_engine()
            try:
                engine = await asyncio.shield(self.warm_up())
            except ChordwireError:
                self._engine = None
                raise
            self._devices_known = self._inputs.names
            try:
                yield engine
            except BaseException:
                await self._drop_engine()
                raise

    async def _play(self) -> None:
        fault = ""
        try:
            async with self._engine_for("playing") as engine:
                while self._wanted:
                    await self._play_one_take(engine)
                    self._wanted = self._again
        except ChordwireError as error:
            fault = for_the_window(str(error))
        finally:
            self._wanted, self._job = False, None
            self._setup.preferences.forget_the_moment()
            self._setup.publish()
            self._show(state="stopped", error=fault, progress="")

    async def _play_one_take(self, engine: Child) -> None:
        self._again = False
        self._show(warnings=[])
        settings, folder = self._setup.preferences.settings, str(self._library.takes)
        engine.order(task="play", settings=settings, takes=folder, **self._plan())
        following: list[asyncio.Task[None]] = []
        try:
            async for report in engine.reports():
                if address := report.get("link"):
                    following.append(self._tabs.start(self._follow(address)))
                elif warning := report.get("warning"):
                    self._show(warnings=[*self._run["warnings"], for_the_window(warning)])
                else:
                    self._show(**report)
        finally:
            for task in following:
                task.cancel()
                await asyncio.wait([task])

    async def _follow(self, address: str) -> None:
        with contextlib.suppress(OSError):  # The engine's own report says why it has gone.
            frames, self._link = await asyncio.open_connection(
                sock=dial(address), limit=MAX_FRAME_BYTES
            )
            self._sent, frame, readouts = 0, Frame(Snapshot()), Readouts()
            try:
                if self._again:  # Something was changed while it started.
                    self._send(Command("quit"))
                while (line := await frames.readline()).endswith(b"\n"):
                    before, frame = frame.snapshot, Frame.decode(line, frame.snapshot)
                    self._take(frame, before)
                    self._tabs.announce("frame", readouts.of(frame))
            finally:
                self._link.close()
                self._link, self._setup.live = None, {}
                self._unconfirmed.clear()

    def _take(self, frame: Frame, before: Snapshot) -> None:
        now, setup = frame.snapshot, self._setup
        if now.take_name != before.take_name and self._wanted:
            route = " → ".join(filter(None, (now.input_name, now.output_name)))
            self._show(state="playing", progress="", take=now.take_name, route=route)
        if now.choices != before.choices:
            setup.offer(now.choices)
        if now.settings != setup.live:
            setup.live = now.settings
            setup.publish()
        # What the engine refused is not worth remembering.
        if self._unconfirmed and frame.commands_taken == self._sent:
            kept = {name: now.settings[name] for name in self._unconfirmed}
            self._unconfirmed.clear()
            setup.remember(settings=setup.preferences.settings | kept)

    async def _check_sound(self) -> None:
        findings: list[dict[str, str]] = []

        def show(prompt: str | None) -> None:
            self._tabs.publish("sound_check", {"prompt": prompt, "findings": findings})

        show("Opening the microphone...")
        try:
            async with self._engine_for("the sound check") as engine:
                # A choice left open must not fall back on what the terminal has saved.
                devices = {k: v or "" for k, v in self._plan()["devices"].items() if k != "channel"}
                devices["channel"] = self._setup.preferences.devices.channel
                engine.order(task="check_up", preset=self._setup.settings.preset, devices=devices)
                async for report in engine.reports():
                    if (found := report.get("finding")) and found["topic"] != "Saved":
                        findings.append({name: for_the_window(v) for name, v in found.items()})
                    show(report.get("prompt", "Checking..."))
        except ChordwireError as error:
            detail = for_the_window(str(error))
            findings.append({"verdict": "fault", "topic": "Check", "detail": detail, "cure": ""})
        finally:
            self._job = None
            show(None)
