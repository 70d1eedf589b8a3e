"""Who may talk to the dashboard's server."""

import asyncio
import http.client
import http.server
import socket
import threading
from functools import partial

import aiohttp
import pytest

from deixis_ros.ui.dashboard.server import MAX_MESSAGE_BYTES, serve
from tests.nodes.harness import until

TRY_SOCKET = """url => new Promise(done => {
    const socket = new WebSocket(url);
    socket.onopen = () => done("open");
    socket.onerror = () => done("refused");
})"""


class Greeting:
    def __init__(self, port):
        self.port, self.pressed, self.is_over = port, [], False

    def updates(self, is_watched):
        while not self.is_over:
            yield {"heading": "Hello <img src=data:, onerror=document.title='ran'>"}

    def press(self, key, typed):
        self.pressed.append(key)


@pytest.fixture(scope="module")
def site():
    listener = socket.create_server(("127.0.0.1", 0))
    content = Greeting(listener.getsockname()[1])
    server = threading.Thread(target=serve, args=(listener, content))
    server.start()
    yield content
    content.is_over = True
    server.join()


def status_of(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def talk(port, origin, *messages):
    """What the server sends first, and what ends the connection after our messages."""

    async def run():
        url = f"ws://127.0.0.1:{port}/live"
        async with aiohttp.ClientSession() as client, client.ws_connect(url, origin=origin) as live:
            first = await live.receive_json()
            for message in messages:
                await live.send_str(message)
            return first, (await live.receive()).data

    return asyncio.run(run())


def test_only_the_page_at_the_plain_address_is_served(site):
    port = site.port
    assert status_of(port) == status_of(port, Host=f"localhost:{port}") == 200
    assert status_of(port, Host=f"rebound.example:{port}") == 403
    assert status_of(port, Origin="http://other.example") == 403
    assert status_of(port, "/server.py", Origin=f"http://127.0.0.1:{port}") == 404


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1"])
def test_a_websocket_of_another_origin_is_refused(site, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(site.port, origin)


def test_a_press_arrives_and_an_overlong_one_ends_its_connection(site):
    overlong = "x" * 2 * MAX_MESSAGE_BYTES
    first, ending = talk(site.port, f"http://127.0.0.1:{site.port}", "pause\n", overlong)
    assert "Hello" in first["heading"]
    assert ending == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
    assert until(lambda: site.pressed, "the press") == ["pause"]


def test_another_site_can_neither_connect_nor_frame_the_page(site, context, tmp_path):
    own, page = f"127.0.0.1:{site.port}", context.new_page()
    page.goto(f"http://{own}/")
    page.get_by_text("Hello").wait_for()
    assert page.evaluate(TRY_SOCKET, f"ws://{own}/live") == "open"
    assert page.title() != "ran"  # even markup that escaped escaping could run no script

    (tmp_path / "index.html").write_text(f'<iframe src="http://{own}/"></iframe>')
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        assert page.evaluate(TRY_SOCKET, f"ws://{own}/live") == "refused"
        assert page.frames[1].url.startswith("chrome-error:")
        other.shutdown()
