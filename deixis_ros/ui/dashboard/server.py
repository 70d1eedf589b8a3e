"""A viser server that only this machine can reach, and only its own page can talk to.

viser checks neither Host nor Origin, and has no option to. Its one call to `websockets` is
therefore given our socket, and our check in front of its own handler.
"""

import logging
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

MAX_MESSAGE_BYTES = 65_536  # a page sends only clicks and the place of its 3D camera

Handler = Callable[[ServerConnection, Request], Response | None]


class LocalServer(viser.ViserServer):
    def __init__(self, door: socket.socket, label: str) -> None:
        host, port = door.getsockname()
        logging.getLogger("websockets").setLevel(logging.CRITICAL)  # of each dropped connection

        def serve_at_door(handler: Any, *_: object, process_request: Handler, **rest: Any) -> serve:
            rest["max_size"] = MAX_MESSAGE_BYTES
            return serve(handler, sock=door, process_request=_guard(process_request, port), **rest)

        with patch("websockets.asyncio.server.serve", serve_at_door):
            super().__init__(host, port, label, verbose=False)
        if self.get_port() != port:
            self.stop()
            raise RuntimeError(f"viser {viser.__version__} would serve the page unguarded")
        self.gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(0, 99, 155))

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel, at a message from any page."""


def _guard(handler: Handler, port: int) -> Handler:
    hosts = [f"127.0.0.1:{port}"], [f"localhost:{port}"]

    def guarded(connection: ServerConnection, request: Request) -> Response | None:
        host, origin = map(request.headers.get_all, ("Host", "Origin"))
        # Another Host is a site whose name was made to resolve to this machine. A query could tell
        # the page to take its contents, scripts included, from another server.
        if host not in hosts or request.path != "/":
            return connection.respond(HTTPStatus.FORBIDDEN, f"Open http://{hosts[0][0]}/\n")
        if (origin or "Upgrade" in request.headers) and origin != [f"http://{host[0]}"]:
            return connection.respond(HTTPStatus.FORBIDDEN, "For the dashboard's own page only.\n")
        response = handler(connection, request)
        if response:  # no site may frame the page to steal clicks, and it may load nothing
            own = f"'self' ws://{host[0]} data: blob: 'unsafe-inline' 'unsafe-eval'"
            policy = f"default-src {own}; frame-ancestors 'none'"
            response.headers["Content-Security-Policy"] = policy
        return response

    return guarded
