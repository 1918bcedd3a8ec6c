"""Ways to see what a running installation is doing."""

import re

import httpx2

OWNER = "owner@example.com"


def status_of(installation, path, **headers):
    """Return None while nothing listens."""
    try:
        return httpx2.get(installation.url + path, headers=headers, trust_env=False).status_code
    except httpx2.TransportError:
        return None


def is_styled(installation):
    page = httpx2.get(f"{installation.url}/accounts/login/", trust_env=False)
    stylesheets = re.findall(r'href="(/static/[^"]+\.css)"', page.text)
    return {status_of(installation, path) for path in stylesheets} == {200}


def create_token(installation):
    for command in [("create-tenant", "acme", "--owner", OWNER), ("create-token", "acme", OWNER)]:
        result = installation.run(*command)
        assert result.returncode == 0, result.stderr
    return result.stdout.removesuffix("\n")


def accepts(installation, token):
    return status_of(installation, "/api/v1/me/", Authorization=f"Bearer {token}") == 200


def refusal(result):
    """Return the one line with which a command failed."""
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line
