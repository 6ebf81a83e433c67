"""Starts `mvrender view`, and speaks to it as its page does."""

import http.client
import io
import json
import signal
import subprocess
import urllib.parse

import numpy as np
import pytest
from PIL import Image

from harness import COMMAND


class Viewer:
    def __init__(self, folder, *arguments, **options):
        self.process = subprocess.Popen(
            [*COMMAND, "view", *map(str, arguments)],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            message = self.process.communicate()[1]
            if "this build has no viewer" in message:
                pytest.skip("built without libmicrohttpd")
            raise AssertionError(message)
        self.url = urllib.parse.urlsplit(self.address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        message = self.process.communicate()[1]
        assert self.process.returncode == -signal.SIGTERM, message

    def fetch(self, path, body=None, **headers):
        """Returns the response, with its bytes as `body`."""
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=300)
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, action, **request):
        body = self.fetch(self.url.path + action, json.dumps({"changes": {}} | request)).body
        text, _, png = body.partition(b"\0")
        return json.loads(text) | ({"pixels": pixels_of(png)} if png else {})


def pixels_of(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
