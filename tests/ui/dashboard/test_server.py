"""Who may talk to the dashboard's server."""

import http.client
import http.server
import socket
import threading
from functools import partial

import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deixis_ros.ui.dashboard.server import LocalServer

PROTOCOL = f"viser-v{viser.__version__}"
TRY_SOCKET = """([url, protocol]) => new Promise(done => {
    const socket = new WebSocket(url, protocol);
    socket.onopen = () => done("open");
    socket.onerror = () => done("refused");
})"""


@pytest.fixture(scope="module")
def server():
    server = LocalServer(socket.create_server(("127.0.0.1", 0)), "test")
    server.gui.add_button("Resume")
    yield server
    server.stop()


def status_of(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_only_the_plain_address_is_served(server):
    port = server.get_port()
    assert status_of(port) == status_of(port, Host=f"localhost:{port}") == 200
    assert status_of(port, Host=f"rebound.example:{port}") == 403
    assert status_of(port, Origin="http://other.example") == 403
    assert status_of(port, f"/?websocket=ws://127.0.0.1:{port}") == 403


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1"])
def test_a_websocket_of_another_origin_is_refused(server, origin):
    own = f"127.0.0.1:{server.get_port()}"
    open_socket = partial(connect, f"ws://{own}/", subprotocols=[PROTOCOL], proxy=None)
    with open_socket(origin=f"http://{own}") as accepted:
        assert accepted.recv()
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(origin=origin)


def test_another_site_can_neither_connect_nor_frame_the_page(server, context, tmp_path):
    own, page = f"127.0.0.1:{server.get_port()}", context.new_page()
    page.goto(f"http://{own}/")
    page.get_by_role("button", name="Resume").wait_for()
    assert page.evaluate(TRY_SOCKET, [f"ws://{own}/", PROTOCOL]) == "open"
    assert not page.locator(".tabler-icon-share").count()
    assert page.locator(".tabler-icon-adjustments").count()  # its neighbour

    (tmp_path / "index.html").write_text(f'<iframe src="http://{own}/"></iframe>')
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(TRY_SOCKET, [f"ws://{own}/", PROTOCOL]) == "refused"
        assert page.frames[1].url.startswith("chrome-error:")
        site.shutdown()


def test_no_tunnel_is_opened(server, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("it would be public"))
    assert server.request_share_url() is None
