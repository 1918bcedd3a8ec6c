"""The files in deploy/, given to the real programs with only their ports and paths changed."""

import re
import subprocess
import tarfile

import httpx2
import pytest

from apps.core.serving import MAX_REQUEST_BYTES
from tests.manual.examples import EXAMPLES, ROOT
from tests.runtime.probes import OWNER, create_token
from tests.support.chat import Chat, write_skills
from tests.support.installation import SKILLHALL, Installation, free_port, wait_for
from tests.support.interfaces import FormValues
from tests.support.mcp import Mcp
from tests.support.model_server import Hold
from tests.support.tls import trusted_context

AROUND = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path unused; scgi_temp_path unused; uwsgi_temp_path unused;
    %s
}
"""


def adapted(name, changes):
    text = (ROOT / "deploy" / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, plain, secure = tmp_path_factory.mktemp("nginx"), free_port(), free_port()
    url = f"https://localhost:{secure}"
    server = Installation(folder / "home", {"SKILLHALL_PUBLIC_URL": url})
    server.public_url, server.plain_url = url, f"http://localhost:{plain}"
    changes = {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        "https://skills.example.com": url,
        "/etc/ssl/skillhall/fullchain.pem": folder / "server.pem",
        "/etc/ssl/skillhall/privkey.pem": folder / "server.pem",
        "http://127.0.0.1:8000": server.url,
    }
    (folder / "nginx.conf").write_text(AROUND % adapted("nginx.conf", changes))
    with pytest.MonkeyPatch.context() as patch:
        trusted_context("localhost", folder, patch)
        command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                wait_for((folder / "nginx.pid").exists, timeout=10)
                with server:
                    server.token = create_token(server)
                    yield server
            finally:
                nginx.terminate()


@pytest.fixture
def api(site):
    headers = {"Authorization": f"Bearer {site.token}"}
    with httpx2.Client(base_url=f"{site.public_url}/api/v1/", headers=headers, timeout=120) as api:
        yield api


def test_nginx_leads_to_https_where_forms_work(site):
    link = site.run("login-link", OWNER).stdout.split()[-1]
    form = f"{site.public_url}/t/acme/skills/new/"

    with httpx2.Client(follow_redirects=True, headers={"Origin": site.public_url}) as browser:
        assert browser.get(f"{site.plain_url}/healthz").url == f"{site.public_url}/healthz"
        browser.get(link)
        values = FormValues(browser.get(form).text).values | {"name": "greet", "body": "Wave."}
        saved = browser.post(form, data=values)

    assert re.search(r"/skills/\d+/$", saved.url.path)
    assert "max-age" in saved.headers["Strict-Transport-Security"]
    assert {cookie.secure for cookie in browser.cookies.jar} == {True}


def test_nginx_passes_on_each_piece_of_a_stream_at_once(site, api, model):
    endpoint = {"provider": "openai_compatible", "base_url": model.url}
    connection = api.post("connections/", json=endpoint).json()
    values = {"connection": connection["id"], "model": "scripted", "auto_title": False}
    profile = api.post("profiles/", json=values).json()
    request = {"model": profile["name"], "messages": [{"role": "user", "content": "Hello"}]}
    model.default = hold = Hold("Half")
    chat, api.timeout = Chat(api, profile["id"]), 10

    assert any(kind == "text" for _number, kind, _data in chat.events(chat.start()))
    completions = f"{site.public_url}/v1/chat/completions"
    with api.stream("POST", completions, json=request | {"stream": True}) as answer:
        assert any("Half" in line for line in answer.iter_lines())
    hold.release()


def test_nginx_passes_on_mcp(site):
    token = site.run("create-token", "acme", OWNER, "--kind", "agent").stdout.strip()

    challenge = Mcp(site.public_url, None).post("tools/list").headers["WWW-Authenticate"]

    metadata = httpx2.get(re.search(r'resource_metadata="(.+?)"', challenge)[1]).json()
    assert metadata["resource"] == f"{site.public_url}/mcp"
    assert "SkillLoad" in Mcp(site.public_url, token).names("tools")


def test_nginx_takes_the_largest_upload(api, tmp_path):
    with tarfile.open(tmp_path / "skills.tar", "w") as archive:
        archive.add(write_skills(tmp_path / "skills"), "skills")

    def upload(size):
        with (tmp_path / "skills.tar").open("r+b") as file:
            file.truncate(size)
            return api.post("imports/", files={"file": file})

    # The form around the file takes a few hundred bytes.
    items = upload(MAX_REQUEST_BYTES - 1000).json()["items"]
    assert [item["outcome"] for item in items] == ["created"] * 2
    assert upload(MAX_REQUEST_BYTES).status_code == 413


def test_systemd_reads_the_unit_and_the_manuals_limits(tmp_path):
    unit = tmp_path / "skillhall.service"
    limits = [example.text for example in EXAMPLES if example.language == "ini"]
    text = adapted(unit.name, {"/opt/skillhall/bin/skillhall": SKILLHALL})
    unit.write_text("\n".join([text, *limits]))

    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
