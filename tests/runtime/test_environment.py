from concurrent.futures import ThreadPoolExecutor
from ssl import CERT_NONE, CERT_REQUIRED

import kombu
import pytest
from cryptography.fernet import Fernet, MultiFernet

from config import environment


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLHALL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def test_keys_are_kept_where_only_their_owner_reads_them(home):
    home.mkdir(mode=0o755)

    environment.secret_key()
    environment.add_master_key()

    paths = [home, home / "secret-key", home / "master-keys"]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o600, 0o600]


def test_racing_first_starts_agree_on_the_secret_key():
    with ThreadPoolExecutor(16) as pool:
        keys = set(pool.map(lambda _: environment.secret_key(), range(16)))

    assert keys == {environment.secret_key()}


def test_a_new_master_key_comes_first_and_old_secrets_stay_readable():
    [old] = environment.master_keys()
    secret = Fernet(old).encrypt(b"secret")

    assert environment.add_master_key()

    keys = environment.master_keys()
    assert keys[1:] == [old]
    assert MultiFernet(map(Fernet, keys)).decrypt(secret) == b"secret"


def test_master_keys_from_the_environment_are_left_alone(home, monkeypatch):
    keys = [Fernet.generate_key().decode(), "+/" * 21 + "A="]
    monkeypatch.setenv("SKILLHALL_MASTER_KEY", ", ".join(keys))

    assert not environment.add_master_key()
    assert environment.master_keys() == keys
    assert not (home / "master-keys").exists()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", "http://127.0.0.1:8000"),
        ("https://Skills.example.com/", "https://skills.example.com"),
        ("https://skills.example.com:443", "https://skills.example.com"),
        ("http://[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_the_public_url_is_spelled_as_browsers_spell_an_origin(monkeypatch, given, expected):
    monkeypatch.setenv("SKILLHALL_PUBLIC_URL", given)

    assert environment.public_url() == expected


@pytest.mark.parametrize(
    "given",
    ["example.com", "ftp://example.com", "https://", "http://a/b", "http://a:b", "http://["],
)
def test_a_malformed_public_url_is_refused(monkeypatch, given):
    monkeypatch.setenv("SKILLHALL_PUBLIC_URL", given)

    with pytest.raises(environment.SetupError, match="SKILLHALL_PUBLIC_URL"):
        environment.public_url()


def test_the_public_url_defaults_to_where_the_server_last_listened():
    environment.remember_address("0.0.0.0", 8123)

    assert environment.public_url() == "http://127.0.0.1:8123"


def test_celery_uses_the_database_that_a_redis_socket_url_names(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "unix:///run/redis.sock?db=3")

    assert environment.broker_url() == "redis+socket:///run/redis.sock?virtual_host=3"


@pytest.mark.parametrize(
    ("query", "check"),
    [
        ("", CERT_REQUIRED),
        ("?ssl_ca_certs=ca.pem", CERT_REQUIRED),
        ("?ssl_cert_reqs=none", CERT_NONE),
    ],
)
def test_celery_checks_the_certificate_of_redis_unless_told_not_to(monkeypatch, query, check):
    monkeypatch.setenv("REDIS_URL", f"rediss://127.0.0.1:9/0{query}")

    assert kombu.Connection(environment.broker_url()).ssl["ssl_cert_reqs"] == check
