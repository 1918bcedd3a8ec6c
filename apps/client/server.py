"""The REST calls, with every failure turned into one line that names the fix."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Self

import httpx2

from .errors import ClientError, Refused
from .login import find_login

if TYPE_CHECKING:
    from .packing import Upload

# A large export is answered only once it is packed.
_TIMEOUT = httpx2.Timeout(600, connect=10)
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)

    def __post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://")):
            raise ClientError(
                "Set SKILLHALL_URL to the server’s address, starting with http:// or https://, "
                "or give it to `skillhall login`."
            )
        if not (self.token and self.token.isascii() and self.token.isprintable()):
            raise ClientError(
                "Set SKILLHALL_TOKEN to an API token, or give one to `skillhall login`. "
                "`skillhall create-token` on the server makes one."
            )

    @classmethod
    def from_environment(cls) -> Self:
        return cls(*find_login())

    def get_account(self) -> dict[str, Any]:
        return self._call("GET", "me/", "email")

    def import_skills(
        self,
        source: "Upload | str",
        show_progress: Callable[[dict[str, Any]], None],
        **options: str | bool,
    ) -> dict[str, Any]:
        """The ended import, with its `items` and any `error`."""
        part = {"url": (None, source)} if isinstance(source, str) else {"file": source}
        prefer = {"Prefer": "respond-async"}
        job = self._call("POST", "imports/", "id", data=options, files=part, headers=prefer)
        while "items" not in job:
            show_progress(job)
            time.sleep(_POLL_SECONDS)
            job = self._call("GET", f"imports/{job['id']}/", "id")
        return job

    def download(self, target: IO[bytes], path: str, **query: Any) -> None:
        with self._request("GET", path, params=query) as response:
            if response.headers.get("Content-Type") != "application/zip":
                raise ClientError(self._explain(response, _read_json(response)))
            target.writelines(response.iter_bytes())

    def search_skills(self, query: str) -> dict[str, Any]:
        return self._call("GET", "skills/", "results", params={"q": query})

    def get_manifest(self, **query: str) -> dict[str, Any]:
        return self._call("GET", "sync/manifest/", "entries", params=query)

    def find_matches(self, names: list[str]) -> list[dict[str, Any]]:
        return list(
            self._call("GET", "sync/matches/", "matches", params={"name": names})["matches"]
        )

    def update(self, path: str, **changes: Any) -> dict[str, Any]:
        return self._call("PATCH", path, "version", json=changes)

    def _call(self, method: str, path: str, expected_key: str, **options: Any) -> dict[str, Any]:
        with self._request(method, path, **options) as response:
            document = _read_json(response)
        if response.is_success and expected_key in document:
            return document
        raise Refused(self._explain(response, document), document)

    @cached_property
    def _http(self) -> httpx2.Client:
        return httpx2.Client(
            headers={"Authorization": f"Bearer {self.token}", "Accept": "application/json"},
            timeout=_TIMEOUT,
            # It keeps no idle connection, and so needs no closing.
            limits=httpx2.Limits(max_keepalive_connections=0),
        )

    @contextlib.contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, f"{self.url}/api/v1/{path}", **options) as response:
                yield response
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            raise ClientError(
                f"No answer from {self.url} ({str(error) or 'connection lost'}). "
                "Check that Skillhall is running and that SKILLHALL_URL is its address."
            ) from error

    def _explain(self, response: httpx2.Response, problem: dict[str, Any]) -> str:
        status = response.status_code
        if status == httpx2.codes.UNAUTHORIZED:
            cause = f" {problem['detail']}" if "detail" in problem else ""
            return (
                f"The server does not accept this token.{cause} `skillhall login` or "
                "SKILLHALL_TOKEN takes another."
            )
        if detail := problem.get("detail"):
            return str(detail)
        if response.has_redirect_location:
            return (
                f"{self.url} redirects to {response.headers['location']}. "
                "Set SKILLHALL_URL to the server’s own address."
            )
        if status == 413:
            return "The upload is too large for the server or its proxy. Import it in parts."
        if response.is_server_error:
            return f"The server failed with status {status}. Try again, or look at its log."
        return f"{self.url} does not answer as Skillhall (status {status}). Check SKILLHALL_URL."


def _read_json(response: httpx2.Response) -> dict[str, Any]:
    response.read()
    try:
        document = response.json()
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}
