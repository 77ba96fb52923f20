"""The sound card between runs: meters while a page shows them, and one user at a time."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from chordwire.errors import ChordwireError
from chordwire.studio.child import Child
from chordwire.studio.controls import for_the_window
from chordwire.studio.tabs import Tabs


class Inputs:
    """Publishes "devices" and "levels". No microphone is open while no page shows its meter."""

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._user, self._closed = "", False
        self._meters: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self.names: list[str] = []
        """The inputs and outputs that there were at the last look."""
        tabs.on_watching = lambda: tabs.start(self._update())
        tabs.offer(self.look_again)

    async def look_again(self) -> None:
        """List the devices afresh, for one that has just been plugged in."""
        self._tabs.publish("devices", None)
        await self._update(afresh=True)

    @contextlib.asynccontextmanager
    async def claimed(self, user: str) -> AsyncIterator[None]:
        """Close the meters for the block: many drivers serve one program. `user` names the job."""
        if self._user:
            raise ChordwireError(f"the microphone is in use for {self._user}: stop that first")
        self._user = user
        try:
            await self._update()
            yield
        finally:
            self._user = ""
            self._tabs.start(self._update())

    async def close(self) -> None:
        """Close the meters for good."""
        self._closed = True
        await self._update()

    async def _update(self, *, afresh: bool = False) -> None:
        async with self._turn:
            wanted = self._tabs.watching and not (self._user or self._closed)
            if self._meters and (afresh or not wanted):
                meters, self._meters = self._meters, None
                meters.cancel()
                await asyncio.wait([meters])
            if not self._meters and (wanted or afresh):
                self._meters = self._tabs.start(self._read(metered=wanted))

    async def _read(self, *, metered: bool) -> None:
        try:
            async with await Child.start("chordwire.studio.devices") as child:
                child.order(metered=metered)
                async for report in child.reports():
                    if levels := report.get("levels"):
                        cure = for_the_window(levels["cure"])
                        self._tabs.announce("levels", levels | {"cure": cure})
                    else:
                        self._list(report["devices"])
        except ChordwireError as error:
            self._list({"inputs": [], "ports": {}, "faults": [str(error)]})
        if not metered:
            self._meters = None

    def _list(self, devices: dict[str, Any]) -> None:
        speakers = devices["ports"].get("portaudio", {}).get("output", [])
        self.names = sorted({*(each["input"] for each in devices["inputs"]), *speakers})
        self._tabs.publish("devices", devices)
