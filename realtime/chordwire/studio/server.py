"""The studio from start to end: its socket, its routes, and the order in which it closes."""

import asyncio
import contextlib
import errno
import signal
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from aiohttp import web

from chordwire.errors import ChordwireError
from chordwire.live.protocol import LOOPBACK
from chordwire.studio.guard import Guard
from chordwire.studio.inputs import Inputs
from chordwire.studio.library import Library
from chordwire.studio.play import Play
from chordwire.studio.setup import Setup
from chordwire.studio.tabs import Tabs, explain
from chordwire.studio.takes import Takes
from chordwire.studio.training import Trainer, Training

_PAGE = Path(__file__).with_name("page")
# Not left to the system: on Windows any program can register .js as text, which no browser runs.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
# Ctrl-C, `kill`, a closed terminal and Windows' Ctrl-Break.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_CLOSING_S = 1.0


def run_studio(
    takes: Path, port: int, *, trainer: Trainer, browser: bool, on_ready: Callable[[str], object]
) -> None:
    """Serve until a signal asks it to stop. `on_ready` is told the address. Port 0 is any."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise ChordwireError(f"cannot use port {port}: {cause}. Leave out --port") from None

    async def serve() -> None:
        stopping = _stop_request()
        async with serving(listener, Library(takes), trainer) as (guard, play):
            play.warm_up()
            on_ready(guard.address)
            if browser:  # A text browser would hold the call until it ends.
                threading.Thread(target=webbrowser.open, args=[guard.ticket()], daemon=True).start()
            await stopping.wait()

    with listener:
        asyncio.run(serve())


@contextlib.asynccontextmanager
async def serving(
    listener: socket.socket, library: Library, trainer: Trainer
) -> AsyncIterator[tuple[Guard, Play]]:
    """Answer on `listener` during the block."""
    guard, tabs = Guard(listener.getsockname()[1]), Tabs()
    setup, inputs = Setup(tabs, library), Inputs(tabs)
    play = Play(tabs, setup, inputs, library)
    takes = Takes(tabs, setup, play, library)
    training = Training(tabs, setup, play, inputs, library, trainer)
    app = web.Application(middlewares=[_explaining])
    guard.protect(app)
    routes = [web.get("/socket", tabs.serve), web.post("/songs", play.receive_song)]
    routes += [*takes.routes, *training.routes, web.get("/{name:[^/]*}", _page)]
    app.add_routes(web.route(r.method, guard.prefix + r.path, r.handler) for r in routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSING_S)
    await runner.setup()
    async with contextlib.AsyncExitStack() as closing:
        # In reverse: the take is saved before the pages are cut off.
        closing.callback(setup.flush)
        closing.push_async_callback(takes.close)
        closing.push_async_callback(runner.cleanup)
        for part in (tabs, training, play, inputs):
            closing.push_async_callback(part.close)
        await web.SockSite(runner, listener).start()
        yield guard, play


def _stop_request() -> asyncio.Event:
    event, loop = asyncio.Event(), asyncio.get_running_loop()

    def ask(*_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(event.set)

    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
        if number and not nohup:
            signal.signal(number, ask)
    return event


@web.middleware
async def _explaining(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException:
        raise
    except ConnectionError:  # An upload was cancelled.
        raise web.HTTPBadRequest from None
    except Exception as error:
        raise web.HTTPUnprocessableEntity(text=explain(error)) from None


async def _page(request: web.Request) -> web.StreamResponse:
    name = request.match_info["name"] or "index.html"
    for path in _PAGE.iterdir():
        if path.name == name and path.suffix in _TYPES:
            kind = _TYPES[path.suffix]
            return web.Response(body=path.read_bytes(), content_type=kind, charset="utf-8")
    raise web.HTTPNotFound
