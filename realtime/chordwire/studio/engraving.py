"""The studio's end of the engraver, whose one process serves every sheet."""

import asyncio

from chordwire.errors import ChordwireError
from chordwire.studio.child import Child

# A song takes a fraction of a second, and an hour of piano most of a minute.
_PATIENCE_S = 120.0


class Engraver:
    """Starts its process for the first sheet, and again after one that failed."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._turn = asyncio.Lock()

    async def pages(self, musicxml: str) -> list[str]:
        """Return each page as SVG."""
        async with self._turn:
            if not self._child or self._child.has_crashed:
                self._child = await Child.start("chordwire.studio.engraver", patience_s=0)
            self._child.order(musicxml=musicxml)
            try:
                return [report["page"] for report in await self._child.all_reports(_PATIENCE_S)]
            except BaseException as error:
                await self.close()
                if not isinstance(error, TimeoutError):
                    raise
        raise ChordwireError("this take is too long to engrave. Its MusicXML can still be exported")

    async def close(self) -> None:
        """End the process."""
        child, self._child = self._child, None
        if child:
            await child.stop()
