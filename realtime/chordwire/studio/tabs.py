"""The open pages. Each gets the same news on one WebSocket, and may ask for the same actions.

The server sends `{"topic": ..., "value": ...}`. A page sends `{"id": 7, "action": ..., "with":
{...}}` and gets back its `id` with a `value` or an `error`.
"""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import pydantic
import pydantic_core
from aiohttp import WSMsgType, web

from chordwire.errors import ChordwireError
from chordwire.studio.child import own_fault

# Ten seconds of frames. A page that is further behind is cut off, and starts afresh when it wakes.
_MOST_WAITING = 200
# The largest request is a few thousand notes to be mended.
_MAX_REQUEST_BYTES = 1 << 20
_CLOSING_S = 0.5

_log = logging.getLogger(__name__)


class _Request(pydantic.BaseModel):
    id: int
    action: str
    arguments: dict[str, Any] = pydantic.Field({}, alias="with")


def explain(error: Exception) -> str:
    """Return what to tell the player about `error`. One that is our own fault is also logged."""
    if isinstance(error, ChordwireError):
        return str(error)
    if isinstance(error, pydantic.ValidationError):
        fault = error.errors()[0]
        return f"{' '.join(map(str, fault['loc'][-1:]))}: {fault['msg'].lower()}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    _log.error("The studio has a fault of its own", exc_info=error)
    return own_fault(error)


def fault_of(job: asyncio.Task[Any]) -> str:
    """Return why a job that is done has failed, if it has."""
    error = None if job.cancelled() else job.exception()
    return explain(error) if isinstance(error, Exception) else ""


def as_json(value: object) -> str:
    """Return `value` as a browser can read it, with null for what is not a number."""
    return pydantic_core.to_json(value, inf_nan_mode="null").decode()


class Tabs:
    """Call it from the event loop. It never waits for a page."""

    def __init__(self) -> None:
        self.on_watching: Callable[[], object] = lambda: None
        """Called when `watching` may have changed."""
        self._actions: dict[str, Callable[..., Awaitable[object]]] = {}
        self._latest: dict[str, str] = {}
        self._queues: dict[web.WebSocketResponse, asyncio.Queue[str]] = {}
        self._watchers: set[web.WebSocketResponse] = set()
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def watching(self) -> bool:
        """Whether any page has the inputs' meters in sight."""
        return bool(self._watchers)

    def offer(self, *actions: Callable[..., Awaitable[object]]) -> None:
        """Let pages call these by name. Their annotations check what a page sends."""
        self._actions |= {action.__name__: pydantic.validate_call(action) for action in actions}

    def publish(self, topic: str, value: object) -> None:
        """Send `value` if it is news, and keep it for pages that open later."""
        message = as_json({"topic": topic, "value": value})
        if self._latest.get(topic) != message:
            self._latest[topic] = message
            self._send_to_all(message)

    def announce(self, topic: str, value: object) -> None:
        """Send `value` to the pages that are open now."""
        self._send_to_all(as_json({"topic": topic, "value": value}))

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        """Run `work` apart from any page, so that closing one does not stop it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        """Talk to one page until it goes."""
        page = web.WebSocketResponse(
            timeout=_CLOSING_S, compress=False, max_msg_size=_MAX_REQUEST_BYTES
        )
        await page.prepare(request)
        queue = self._queues[page] = asyncio.Queue()
        for latest in self._latest.values():
            queue.put_nowait(latest)
        self.publish("tabs", len(self._queues))
        sender = self.start(self._deliver(page, queue))
        try:
            async for message in page:
                if message.type == WSMsgType.TEXT:
                    with contextlib.suppress(pydantic.ValidationError):
                        self.start(self._answer(page, _Request.model_validate_json(message.data)))
        finally:
            sender.cancel()
            self._queues.pop(page, None)
            self._watch(page, False)
            self.publish("tabs", len(self._queues))
        return page

    async def close(self) -> None:
        """Hang up on every page."""
        await asyncio.gather(*(page.close() for page in self._queues))

    def _watch(self, page: web.WebSocketResponse, watching: bool) -> None:
        (self._watchers.add if watching else self._watchers.discard)(page)
        self.on_watching()

    async def _answer(self, page: web.WebSocketResponse, request: _Request) -> None:
        answer: dict[str, object] = {"id": request.id}
        try:
            if request.action == "watch_inputs":
                self._watch(page, bool(request.arguments.get("watching")) and not page.closed)
            elif action := self._actions.get(request.action):
                answer["value"] = await action(**request.arguments)
            else:
                raise ChordwireError("this page is of another version: load it again")
        except Exception as error:
            answer["error"] = explain(error)
        if queue := self._queues.get(page):
            queue.put_nowait(as_json(answer))

    def _send_to_all(self, message: str) -> None:
        for page, queue in list(self._queues.items()):
            if queue.qsize() < _MOST_WAITING:
                queue.put_nowait(message)
            else:
                del self._queues[page]
                self.start(page.close(drain=False))

    @staticmethod
    async def _deliver(page: web.WebSocketResponse, queue: asyncio.Queue[str]) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                await page.send_str(await queue.get())
