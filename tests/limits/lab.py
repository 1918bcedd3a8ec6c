"""What the rows of `tests/limits` are written with."""

import io
import random
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from tests.support.cast import Cast
from tests.support.chat import Chat, connect, events_of
from tests.support.model_server import Say


class Refused(Exception):
    """The product said no, in these words."""


@dataclass
class Limit:
    attempt: Callable
    """Sends something of a size, and checks that it arrived whole."""
    under: int
    over: list[int]
    says: str
    """What each refusal must name, as a regular expression."""


LIMITS = {}


def limit(under, over=(), says=""):
    """With no `over`, it is the hardest input that the other limits allow."""

    def register(attempt):
        LIMITS[attempt.__name__] = Limit(attempt, under, list(over), says)

    return register


class Lab:
    """A new tenant, and its owner's ways in."""

    def __init__(self, model):
        self.cast, self.model = Cast(), model

    @cached_property
    def http(self):
        http = connect(settings.PUBLIC_URL, self.cast.owner.token())
        http.timeout = 600
        return http

    @cached_property
    def profile(self):
        return self.cast.owner.add_profile(self.model)

    def send(self, method, path, **request):
        return checked(self.http.request(method, path, **request))

    def get(self, path, /, **query):
        return self.send("GET", path, params=query).json()

    def post(self, path, /, **values):
        return self.send("POST", path, json=values).json()

    def upload(self, path, data, name="upload.zip", **request):
        return self.send("POST", path, files={"file": (name, data)}, **request).json()

    def browse(self, path, **request):
        """A page of the editor, or its form with `data`."""
        session = self.cast.owner.web.cookies[settings.SESSION_COOKIE_NAME].value
        secret = "a" * 32
        cookies = f"{settings.SESSION_COOKIE_NAME}={session}; {settings.CSRF_COOKIE_NAME}={secret}"
        headers = {"Cookie": cookies, "X-CSRFToken": secret}
        url = settings.PUBLIC_URL + self.cast.url(path)
        return self.send("POST" if request else "GET", url, headers=headers, **request).text

    def say(self, *replies, message="Hello"):
        """The turn in which the model answers so."""
        self.model.script(*replies)
        chat = Chat(self.http, self.profile.id)
        turn = chat.finish(self.post(f"conversations/{chat.id}/turns/", message=message)["id"])
        if turn["status"] != "done":
            raise Refused(turn["error"])
        return turn

    def call(self, call):
        """What a tool gives the model."""
        [result] = events_of(self.say(call, Say("Done.")), "tool_result")
        if not result["ok"]:
            raise Refused(result["text"])
        return self.model.requests[-1].json["messages"][-1]["content"]


def checked(response):
    assert response.status_code < 500, f"The answer was {response.status_code}."
    if response.is_client_error:
        raise Refused(response.text)
    return response


def lines(size):
    """Text of the shortest lines that each become an object when it is split."""
    return ("ab\n" * (size // 3 + 1))[: size - 1] + "c"


def noise(size, seed=0):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size)


def pack(entries):
    """A zip of paths and contents, which need not all fit into memory."""
    with zipfile.ZipFile(
        buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zip_:
        for path, content in entries:
            zip_.writestr(path, content)
    return buffer.getvalue()
