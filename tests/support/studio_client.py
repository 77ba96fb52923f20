"""The studio's server in this process, and a client that stands in for its page."""

import asyncio
import contextlib
import io
import socket

import aiohttp

from chordwire.errors import ChordwireError
from chordwire.studio.library import Library
from chordwire.studio.server import serving
from chordwire.studio.training import Trainer
from support.studio import PATIENCE_S


class Client:
    """The server runs only during a call. `topics` holds the latest news on each."""

    def __init__(self, folder, *, install=""):
        self.library, self.topics = Library(folder), {}
        self._trainer = Trainer("chordwire.cli.studio_trainer", install)
        self._runner, self._closing = asyncio.Runner(), contextlib.AsyncExitStack()

    async def _open(self):
        listener = self._closing.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = serving(listener, self.library, self._trainer)
        self.guard, self.play = await self._closing.enter_async_context(server)
        self._http = await self._closing.enter_async_context(aiohttp.ClientSession())
        self._socket = await self._http.ws_connect(f"{self.guard.address}socket", max_msg_size=0)

    async def _hear(self):
        message = await self._socket.receive_json(timeout=PATIENCE_S)
        if "topic" in message:
            self.topics[message["topic"]] = message["value"]
        return message

    def ask(self, action, /, **arguments):
        async def exchange():
            await self._socket.send_json({"id": 1, "action": action, "with": arguments})
            while "id" not in (answer := await self._hear()):
                pass
            if "error" in answer:
                raise ChordwireError(answer["error"])
            return answer.get("value")

        return self._runner.run(exchange())

    def until(self, condition):
        while not condition():
            self._runner.run(self._hear())

    def fetch(self, path, *, method="GET", **options):
        """Return the status, body and headers of a path under the key, or of a whole address."""

        async def exchange():
            address = path if path.startswith("http:") else self.guard.address + path
            async with self._http.request(method, address, allow_redirects=False, **options) as got:
                return got.status, await got.read(), got.headers

        return self._runner.run(exchange())

    def drop(self, name, content, route="takes"):
        """Return the name under which a file was kept."""
        data = io.BytesIO(content)
        status, body, _ = self.fetch(route, method="POST", params={"name": name}, data=data)
        if status != 200:
            raise ChordwireError(body.decode())
        return body.decode()

    def row(self, name):
        return next((row for row in self.topics["takes"]["takes"] if row["name"] == name), None)

    def take(self, name):
        """Return a take as the page gets it, once its job is done."""
        self.ask("open_take", name=name)
        self.ask("list_takes")
        self.until(lambda: not self.row(name)["busy"])
        return self.ask("open_take", name=name)

    def edit(self, name, kind, **details):
        self.ask("edit_take", name=name, edit={"kind": kind, **details})
        return self.take(name)

    def export(self, name, suffix, stems=()):
        return self.fetch(self.ask("export_take", name=name, suffix=suffix, stems=stems))[1]

    def __enter__(self):
        self._runner.run(self._open())
        self.ask("list_takes")
        return self

    def __exit__(self, *_):
        with self._runner:
            self._runner.run(self._closing.aclose())
