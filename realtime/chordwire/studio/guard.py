"""Who may use the studio: the page that it served, at the address that it printed.

The key is the first part of every path. A cookie would be sent to every other server on this
machine too, since cookies ignore the port.
"""

import math
import secrets
import time
from collections.abc import Awaitable, Callable

from aiohttp import hdrs, web

from chordwire.live.protocol import LOOPBACK

_KEY_BYTES = 18
# Time for a browser to start on a slow computer. If none does, the ticket must not lie about.
_TICKET_LIFE_S = 60.0
_REFUSAL = "This is Chordwire's studio. Open the whole address that `chordwire studio` printed.\n"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; media-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    hdrs.CACHE_CONTROL: "no-store",
}


class Guard:
    """Stands before every route, the WebSocket's too."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._key = secrets.token_urlsafe(_KEY_BYTES)
        self._tickets: dict[str, float] = {}  # and when each expires
        self.prefix = f"/{self._key}"
        self.address = f"http://{LOOPBACK}:{port}{self.prefix}/"

    def ticket(self) -> str:
        """Return an address that works once, for a browser's command line, which all can read."""
        ticket = secrets.token_urlsafe(_KEY_BYTES)
        self._tickets[ticket] = time.monotonic() + _TICKET_LIFE_S
        return f"http://{LOOPBACK}:{self._port}/{ticket}"

    def protect(self, app: web.Application) -> None:
        """Check each of `app`'s requests, and mark each answer as ours alone."""

        @web.middleware
        async def check(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            self._check(request)
            return await handler(request)

        async def mark(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)

        app.middlewares.insert(0, check)
        app.on_response_prepare.append(mark)

    def _check(self, request: web.Request) -> None:
        # Another site can point a name of its own at this machine, but then Host gives it away.
        host = request.headers.get(hdrs.HOST)
        ours = host in (f"{LOOPBACK}:{self._port}", f"localhost:{self._port}")
        if not ours or request.headers.get(hdrs.ORIGIN) not in (None, f"http://{host}"):
            raise web.HTTPForbidden(text=_REFUSAL)
        given = request.rel_url.raw_path.removeprefix("/").partition("/")[0]
        if time.monotonic() < self._tickets.pop(given, -math.inf):
            raise web.HTTPFound(f"{self.prefix}/")
        if not (given.isascii() and secrets.compare_digest(given, self._key)):
            raise web.HTTPForbidden(text=_REFUSAL)
        if request.path == self.prefix:
            raise web.HTTPFound(f"{self.prefix}/")
