"""The studio from start to end: its socket, its routes, and the order in which it closes."""

import asyncio
import contextlib
import errno
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from aiohttp import web

from chordwire.errors import ChordwireError
from chordwire.live.protocol import LOOPBACK
from chordwire.studio.guard import Guard
from chordwire.studio.inputs import Inputs
from chordwire.studio.library import Library
from chordwire.studio.play import Play
from chordwire.studio.setup import Setup
from chordwire.studio.tabs import Tabs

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


def run_studio(takes: Path, port: int, *, browser: bool, on_ready: Callable[[str], object]) -> None:
    """Serve until a signal asks it to stop. `on_ready` is told the address. Port 0 is any."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise ChordwireError(f"cannot use port {port}: {cause}. Leave out --port") from None
    with listener:
        asyncio.run(_serve(listener, Library(takes), browser, on_ready))


async def _serve(
    listener: socket.socket, library: Library, browser: bool, on_ready: Callable[[str], object]
) -> None:
    guard, tabs = Guard(listener.getsockname()[1]), Tabs()
    setup, inputs = Setup(tabs, library), Inputs(tabs)
    play = Play(tabs, setup, inputs, library)
    app = web.Application()
    guard.protect(app)
    routes = [web.get("/socket", tabs.serve), web.get("/{name:[^/]*}", _page)]
    app.add_routes(web.route(r.method, guard.prefix + r.path, r.handler) for r in routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_CLOSING_S)
    await runner.setup()
    stopping = _stop_request()
    async with contextlib.AsyncExitStack() as closing:
        # In reverse: the take is saved first, and the pages hear of it before they are cut off.
        closing.callback(setup.flush)
        for close in (runner.cleanup, tabs.close, inputs.close, play.close):
            closing.push_async_callback(close)
        await web.SockSite(runner, listener).start()
        play.warm_up()
        on_ready(guard.address)
        if browser:  # A text browser would hold the call until it ends.
            threading.Thread(target=webbrowser.open, args=[guard.ticket()], daemon=True).start()
        await stopping.wait()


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


async def _page(request: web.Request) -> web.StreamResponse:
    name = request.match_info["name"] or "index.html"
    for path in _PAGE.iterdir():
        if path.name == name and path.suffix in _TYPES:
            kind = _TYPES[path.suffix]
            return web.Response(body=path.read_bytes(), content_type=kind, charset="utf-8")
    raise web.HTTPNotFound
