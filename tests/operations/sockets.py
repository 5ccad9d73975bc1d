"""HTTP by hand, for requests that no client would send."""

import json
import socket
from http.client import HTTPResponse


def connect(api):
    return socket.create_connection(("127.0.0.1", api.port), timeout=60)


def head(path, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    return "\r\n".join([*lines, *headers, "", ""]).encode()


def answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())
