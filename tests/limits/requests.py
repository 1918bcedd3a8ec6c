"""Request bodies, and the fields that are limited in REST."""

import json

from django.conf import settings

from apps.formats.limits import KB, MB
from tests.limits.lab import Refused, checked, limit, lines
from tests.support.mcp import Mcp

JSON = {"Content-Type": "application/json"}


def post_text(lab, path, text):
    return lab.send("POST", path, content=text, headers=JSON).json()


@limit(75 * MB, [75 * MB + 1, 500 * MB], "75 MB")
def json_bytes(lab, size):
    assert post_text(lab, "teams/", b'{"name": "A"}'.ljust(size))["name"] == "A"


@limit(99_000, [101_000, 25_000_000], "200000 values")
def json_values(lab, count):
    post_text(lab, "teams/", '{"name": "A", "other": [' + "{}," * count + "0]}")


@limit(99_000)
def json_values_all_wrong(lab, count):
    response = lab.http.post("skills/", json={"name": "a", "files": [{}] * count})
    assert response.status_code == 400
    assert len(response.content) < 20 * KB


@limit(99, [100, 1020], "100 levels")
def json_depth(lab, depth):
    key = "other" if depth < 100 else "scope"
    post_text(lab, "skills/", f'{{"name": "a", "{key}": {"[" * depth}{"]" * depth}}}')


@limit(9 * MB, [11 * MB, 300 * MB], "10 MB")
def form_text(lab, size):
    assert "Tea" in lab.browse("skills/preview/", data={"body": "Tea", "other": "a" * size})


@limit(200, [201, 10**9], "200")
def page_of_a_list(lab, count):
    """More is not refused, but gives a full page and a link to the next."""
    if count == 200:
        post_text(lab, "profiles/import/", json.dumps([{"model": "a"}] * 201))
    page = lab.get("profiles/", limit=count)
    assert page["next"]
    if len(page["results"]) != count:
        raise Refused(len(page["results"]))


def add_field(name, path, field, most, /, **others):
    """A text, just under, just over, and as long as a form and as JSON can carry."""

    def attempt(lab, size):
        text = lines(size) if size > most + 1 else "a" * size
        values = {key: value(lab) if callable(value) else value for key, value in others.items()}
        method = "PATCH" if path == "settings/" else "POST"
        assert lab.send(method, path, json=values | {field: text}).json()[field] == text

    attempt.__name__ = name
    limit(most, [most + 1, 9 * MB, 55 * MB], f"{most}|{most:,}|10000000")(attempt)


add_field("skill_name", "skills/", "name", 64)
add_field("skill_description", "skills/", "description", 4096, name="a")
add_field("agent_description", "agents/", "description", 4096, name="a", prompt="A")
add_field("agent_prompt", "agents/", "prompt", 65_536, name="a", description="A")
add_field("system_prompt", "profiles/", "system_prompt", 65_536, model="a")
add_field("memory", "memories/", "text", 500, profile=lambda lab: lab.profile.id)
add_field("business", "settings/", "business", 100)
add_field("vocabulary", "settings/", "vocabulary", 400)


@limit(100, [101], "100")
def memories(lab, count):
    for number in range(len(lab.get("memories/", limit=200)["results"]), count):
        lab.post("memories/", profile=lab.profile.id, text=f"Fact {number}")


@limit(4, [5, 190_000], "4|four")
def stop_sequences(lab, count):
    stops = list(map(str, range(count)))
    assert lab.post("profiles/", model="a", stop_sequences=stops)["stop_sequences"] == stops


@limit(8, [9, 20_000], "8")
def council_members(lab, count):
    council = {"name": "Board", "members": [{"model": f"m{number}"} for number in range(count)]}
    post_text(lab, "profiles/import/", json.dumps(council))
    assert max(len(row["members"]) for row in lab.get("profiles/")["results"]) == count


@limit(1000, [1001, 90_000], "1000")
def profiles_in_an_import(lab, count):
    entries = [{"model": f"m{number}"} for number in range(count)]
    post_text(lab, "profiles/import/", json.dumps(entries))
    assert len(lab.get("profiles/export/")) == count + 1


@limit(10 * MB, [10 * MB + 1, 200 * MB], "10 MB")
def profile_file(lab, size):
    data = b'{"model": "from-a-file"}'.ljust(size, b"\n")
    page = lab.browse("profiles/import/", files={"file": ("profiles.json", data)})
    if "from-a-file" not in page and "at most" in page:
        raise Refused(page)


@limit(200, [201, 3000], "200")
def invitations(lab, count):
    emails = " ".join(f"{number}@{size_mark(count)}.example" for number in range(count))
    page = lab.browse("users/invite/", data={"emails": emails, "role": "member"})
    invited = lab.get("invitations/", limit=200)["results"]
    if not any(size_mark(count) in row["email"] for row in invited):
        raise Refused(page)
    assert len(invited) == count


def size_mark(count):
    return f"of{count}x"


@limit(10, [11, 20_000], "10")
def query_filters(lab, count):
    filters = [{"field": "model", "op": "!=", "value": "a"}] * count
    lab.post("results/", dataset="usage", filters=filters)


@limit(1000, [1001, 10**18], "1000")
def query_rows(lab, count):
    lab.post("results/", dataset="usage", limit=count)


@limit(200, [201, 9 * MB], "200")
def query_title(lab, size):
    lab.post("results/", dataset="usage", title="a" * size)


@limit(200, [201, 4000], "200")
def synced_files(lab, count):
    lab.send("GET", "sync/files/", params={"skill": list(range(1, count + 1))})


@limit(16 * KB, [16 * KB + 1, 9 * MB], "16 KB")
def oauth_client(lab, size):
    text = '{"redirect_uris": ["http://127.0.0.1/back"]}'.ljust(size)
    post_text(lab, f"{settings.PUBLIC_URL}/oauth/register", text)


def post_to_mcp(lab, padding):
    mcp = Mcp(settings.PUBLIC_URL, lab.cast.owner.token("agent"))
    response = checked(mcp.post("tools/call", name="ListSkills", arguments={"other": padding}))
    assert "result" in response.json()


@limit(4 * MB - KB, [4 * MB, 200 * MB], "4 MB")
def mcp_request(lab, size):
    post_to_mcp(lab, "a" * size)


@limit(1_000_000)
def mcp_values(lab, count):
    post_to_mcp(lab, [{}] * count)
