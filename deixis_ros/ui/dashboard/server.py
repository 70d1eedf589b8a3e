"""A web server that only this machine can reach, and only its own page can talk to.

The page is a frame of empty parts. Over a WebSocket the server sends the parts that have changed,
as HTML, and the browser sends the key of each button that is pressed.
"""

import asyncio
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

FILES = {"/": "page.html", "/page.css": "page.css", "/page.js": "page.js"}
REFRESH_S, UNWATCHED_REFRESH_S = 0.08, 0.4
MAX_MESSAGE_BYTES = 1024
MAX_BROWSERS = 64
CLOSING_S = 2.0

Parts = Mapping[str, str]  # by the id of an element of page.html


class Content(Protocol):
    def updates(self, is_watched: Callable[[], bool]) -> Iterator[Parts]:
        """The whole page at each refresh. The server closes after the last."""

    def press(self, key: str, typed: str) -> None:
        """`typed` is what stood in the button's text field, if it has one."""


def serve(listener: socket.socket, content: Content) -> None:
    """Until the content's last update."""
    asyncio.run(_Server(listener, content).run())


class _Server:
    def __init__(self, listener: socket.socket, content: Content) -> None:
        self._listener, self._content = listener, content
        port = listener.getsockname()[1]
        self._hosts = f"127.0.0.1:{port}", f"localhost:{port}"
        self._parts: Parts = {}
        self._browsers: dict[asyncio.Task[None], asyncio.Event] = {}
        self._is_over = False

    async def run(self) -> None:
        app = web.Application(middlewares=[self._guard])
        app.add_routes([web.get("/live", self._connect), *(web.get(path, _file) for path in FILES)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_S)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        try:
            for parts in self._content.updates(lambda: bool(self._browsers)):
                self._parts = parts
                self._wake_senders()
                await asyncio.sleep(REFRESH_S if self._browsers else UNWATCHED_REFRESH_S)
        finally:
            self._is_over = True
            self._wake_senders()
            if self._browsers:
                await asyncio.wait(self._browsers, timeout=CLOSING_S)
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = (request.headers.getall(name, []) for name in ("Host", "Origin"))
        # Any other Host is DNS rebinding: a site whose name was made to resolve to this machine.
        if len(host) != 1 or host[0] not in self._hosts:
            raise web.HTTPForbidden(text=f"Open http://{self._hosts[0]}/\n")
        if (origin or request.path not in FILES) and origin != [f"http://{host[0]}"]:
            raise web.HTTPForbidden(text="For the dashboard's own page only.\n")
        return await handler(request)

    async def _connect(self, request: web.Request) -> web.StreamResponse:
        if len(self._browsers) >= MAX_BROWSERS:
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_BROWSERS} pages may be open.\n")
        browser = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await browser.prepare(request)
        news = asyncio.Event()
        self._browsers[sender := asyncio.create_task(self._send(browser, news))] = news
        try:
            async for message in browser:
                if message.type is web.WSMsgType.TEXT:
                    key, _, typed = message.data.partition("\n")
                    self._content.press(key, typed)
        finally:
            sender.cancel()
            del self._browsers[sender]
        return browser

    async def _send(self, browser: web.WebSocketResponse, news: asyncio.Event) -> None:
        """A slow browser skips refreshes, and delays no other."""
        sent: Parts = {}
        with suppress(ConnectionError):
            while not self._is_over or sent is not self._parts:
                await news.wait()
                news.clear()
                before, sent = sent, self._parts
                changed = {name: "" for name in before if name not in sent}
                changed |= {name: part for name, part in sent.items() if part != before.get(name)}
                if changed:
                    await browser.send_json(changed)
            await browser.close()

    def _wake_senders(self) -> None:
        for news in self._browsers.values():
            news.set()


async def _file(request: web.Request) -> web.StreamResponse:
    # No site may frame the page to steal clicks, and it loads and runs only its own files.
    policy = f"default-src 'self' ws://{request.host}; img-src data:; frame-ancestors 'none'"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}
    return web.FileResponse(Path(__file__).with_name(FILES[request.path]), headers=headers)
