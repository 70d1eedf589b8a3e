"""Pictures over HTTP."""

import base64
import http.client
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from urllib.parse import unquote, urlsplit

import numpy as np

from deixis_ros.errors import InputError
from deixis_ros.vision.pictures import decode

MAX_FRAME_BYTES = 20_000_000


def split_parts(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The pictures in an MJPEG stream. Cameras disagree on boundaries, so the headers are used."""
    header = re.compile(
        rb"content-type: *image/[^\r\n]*\r?\n(?:[^\r\n]+\r?\n)*\r?\n", re.IGNORECASE
    )
    buffer = b""
    for chunk in chunks:
        buffer += chunk
        while start := header.search(buffer):
            length = re.search(rb"(?i)content-length: *(\d{1,9})\s", buffer[: start.end()])
            following = None if length else header.search(buffer, start.end())
            end = start.end() + int(length[1]) if length else following and following.start()
            if not end or end > len(buffer):
                break
            yield buffer[start.end() : end]
            buffer = buffer[end:]
        if len(buffer) > MAX_FRAME_BYTES:
            raise OSError(f"no picture within {MAX_FRAME_BYTES:,} bytes")


def _decoded(data: bytes) -> np.ndarray:
    if (image := decode(data)) is None:
        raise OSError("it sent no picture; give the address of the stream, not of its page")
    return image


class HttpFeed:
    """An MJPEG stream or a snapshot URL. A connection for each picture leaves nothing queued."""

    def __init__(self, url: str, name: str) -> None:
        try:
            self._url = urlsplit(url)
            self._address = (self._url.hostname or "").encode("idna").decode(), self._url.port
        except ValueError as error:
            raise InputError(f"camera source {name!r}: {error}") from None
        if not self._address[0] or not url.isascii() or " " in url:
            raise InputError(f"camera source {name!r}; expected http://HOST:PORT/PATH, in ASCII")

    def frame(self, end: float) -> np.ndarray:
        with self._reply(max(end - time.monotonic(), 0.01)) as reply:
            return _decoded(self._picture(reply, end))

    def stream(self, timeout_s: float) -> Iterator[np.ndarray]:
        """Each picture as it comes, on one connection. A snapshot URL is asked again and again."""
        with self._reply(timeout_s) as reply:
            if reply.headers.get_content_maintype() == "multipart":
                yield from map(_decoded, split_parts(iter(lambda: reply.read1(1 << 18), b"")))
                return
        while True:
            yield self.frame(time.monotonic() + timeout_s)

    @contextmanager
    def _reply(self, timeout_s: float) -> Iterator[http.client.HTTPResponse]:
        url, headers = self._url, {}
        if url.username:
            login = unquote(f"{url.username}:{url.password or ''}").encode()
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        with closing(kind(*self._address, timeout=timeout_s)) as connection:
            connection.request("GET", url._replace(scheme="", netloc="").geturl(), headers=headers)
            with connection.getresponse() as reply:
                yield reply

    def _picture(self, reply: http.client.HTTPResponse, end: float) -> bytes:
        def chunks() -> Iterator[bytes]:
            received = 0
            while chunk := reply.read1(1 << 18):
                received += len(chunk)
                if time.monotonic() > end or received > 3 * MAX_FRAME_BYTES:
                    raise TimeoutError("timed out")
                yield chunk

        if reply.status != 200:
            raise OSError(f"HTTP {reply.status} {reply.reason}")
        if reply.headers.get_content_maintype() != "multipart":
            return b"".join(chunks())
        parts = split_parts(chunks())
        next(parts, None)  # many servers begin with the picture they already had
        if (part := next(parts, None)) is None:
            raise OSError("the stream ended")
        return part
