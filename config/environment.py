"""What an installation reads from its environment and its data folder.

Every command imports this module, so it stays clear of Django and other slow imports.
"""

import base64
import fcntl
import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

import platformdirs

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
POSTGRES_SOCKET = ".s.PGSQL.5432"
REDIS_SOCKET = "valkey.sock"
MAX_SOCKET_PATH = 103  # Bytes, on macOS. Linux allows 107.


class SetupError(Exception):
    """Something the operator must put right. The message is one line that says how."""


def variable(name: str) -> str | None:
    """Read an environment variable. Empty counts as unset, as Compose files pass it so."""
    return os.environ.get(name, "").strip() or None


def outside_apps() -> list[str]:
    names = dict.fromkeys((variable("SKILLHALL_APPS") or "").replace(",", " ").split())
    for name in names:
        try:
            is_found = find_spec(name) is not None
        except ImportError:
            is_found = False
        if not is_found:
            raise SetupError(
                f"SKILLHALL_APPS names {name}, which is no package here. Install it beside "
                "Skillhall, or add the folder that holds it to PYTHONPATH."
            )
    return list(names)


def number(name: str, *, default: int) -> int:
    value = variable(name) or str(default)
    if not value.isdecimal() or not int(value):
        raise SetupError(f"Set {name} to a whole number above 0, such as {default}.")
    return int(value)


def choice(name: str, *options: str) -> str:
    """The first option is the default."""
    value = (variable(name) or options[0]).lower()
    if value not in options:
        raise SetupError(f"Set {name} to one of: {', '.join(options)}.")
    return value


def home() -> Path:
    """Return the data folder, which is made on first use."""
    folder = variable("SKILLHALL_HOME") or platformdirs.user_data_dir("skillhall")
    return _private_folder(Path(folder).expanduser().resolve())


def resource_dir() -> Path:
    """Return the folder with templates/, static/ and docs/, which a wheel puts in config/."""
    package = Path(__file__).resolve().parent
    return package if (package / "templates").is_dir() else package.parent


def socket_dir() -> Path:
    """Return the folder where the embedded services listen. Its privacy is their only guard."""
    folder = home() / "run"
    # libpq reads a comma as a list of hosts, and not every client decodes an escaped path.
    is_plain = quote(os.fsencode(folder)) == str(folder)
    if not is_plain or len(str(folder / POSTGRES_SOCKET)) > MAX_SOCKET_PATH:
        digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
        # Not TMPDIR: it can be long too, and can differ between two terminals.
        folder = Path("/tmp", f"skillhall-{digest}")
    return _private_folder(folder)


def database_url() -> str:
    # The port names the socket file, so PGPORT must not change it.
    return variable("DATABASE_URL") or f"postgres://skillhall@:5432/{socket_dir()}/postgres"


def redis_url() -> str:
    """Return the address of Redis as redis-py spells it."""
    return variable("REDIS_URL") or f"unix://{socket_dir() / REDIS_SOCKET}"


def broker_url() -> str:
    """Return the address of Redis as Celery spells it."""
    url = redis_url()
    if url.startswith("unix://"):
        location, _, query = url.removeprefix("unix://").partition("?")
        options = f"&{query}".replace("&db=", "&virtual_host=").removeprefix("&")
        return f"redis+socket://{location}?{options}".removesuffix("?")
    if url.startswith("rediss://") and "ssl_cert_reqs=" not in url:
        # Unlike redis-py, Celery checks no certificate unless it is told to.
        return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"
    return url


def public_url() -> str:
    """Return the address that people use, without a trailing slash."""
    if url := variable("SKILLHALL_PUBLIC_URL"):
        return _origin(url)
    return remembered_address() or local_url(DEFAULT_HOST, DEFAULT_PORT)


def remembered_address() -> str | None:
    try:
        return (home() / "address").read_text().strip()
    except FileNotFoundError:
        return None


def local_url(host: str, port: int) -> str:
    """Return the address at which this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
    netloc = f"[{host}]" if ":" in host else host
    return f"http://{netloc}:{port}".removesuffix(":80")


def remember_address(host: str, port: int) -> None:
    """Let commands in other terminals print links that lead to this server."""
    _write_private(home() / "address", local_url(host, port))


def secret_key() -> str:
    return variable("SKILLHALL_SECRET_KEY") or _read_or_create("secret-key", _new_secret_key)


def adopt_secret_key(key: str) -> None:
    if not variable("SKILLHALL_SECRET_KEY"):
        _write_private(home() / "secret-key", key)


def master_keys() -> list[str]:
    """Return the Fernet keys that encrypt stored secrets, the current one first."""
    keys = variable("SKILLHALL_MASTER_KEY") or _read_or_create("master-keys", _new_master_key)
    listed = keys.replace(",", " ").split()
    if not listed or not all(re.fullmatch(r"[A-Za-z0-9+/_-]{43}=", key) for key in listed):
        raise SetupError(
            "Each key in SKILLHALL_MASTER_KEY, or in the data folder's master-keys, must be 32 "
            "bytes in base64. `openssl rand -base64 32` makes one."
        )
    return listed


def add_master_key() -> bool:
    """Put a new key before the old ones, unless the environment supplies the keys."""
    return adopt_master_keys([_new_master_key()])


def adopt_master_keys(keys: list[str]) -> bool:
    if variable("SKILLHALL_MASTER_KEY"):
        return False
    with lock("rotation"):
        _write_private(home() / "master-keys", "\n".join(dict.fromkeys([*keys, *master_keys()])))
    return True


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Take turns with the other processes of this installation."""
    with (home() / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _new_secret_key() -> str:
    return secrets.token_urlsafe(48)


def _new_master_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


def _origin(url: str) -> str:
    problem = SetupError(
        "Set SKILLHALL_PUBLIC_URL to an address with no path, such as https://skills.example.com."
    )
    try:
        parts = urlsplit(url.lower().rstrip("/"))
        port = parts.port
    except ValueError:
        raise problem from None
    default_port = {"http": 80, "https": 443}.get(parts.scheme)
    extras = parts.path or parts.query or parts.fragment or "@" in url or " " in url
    if not default_port or not parts.hostname or port == 0 or extras:
        raise problem
    # Browsers leave the default port out of the Origin header.
    return f"{parts.scheme}://{parts.netloc.removesuffix(f':{default_port}')}"


def _private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = path.lstat()
    except OSError as error:
        raise SetupError(
            f"Cannot use {path} ({error.strerror}). Set SKILLHALL_HOME to a folder you can write."
        ) from error
    if status.st_uid != os.geteuid() or path.is_symlink():
        raise SetupError(
            f"{path} is not your own folder. Run this as its owner, or change SKILLHALL_HOME."
        )
    if status.st_mode & 0o077:
        path.chmod(0o700)
    return path


def _read_or_create(name: str, generate: Callable[[], str]) -> str:
    path = home() / name
    if not path.exists():
        with lock(name):
            if not path.exists():
                _write_private(path, generate())
    return path.read_text().strip()


def _write_private(path: Path, text: str) -> None:
    """Write with mode 0600, so that neither a reader nor a crash meets half a file."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        print(text, file=draft, flush=True)
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
