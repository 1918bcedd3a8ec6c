"""Imports and marketplaces."""

import json
from datetime import UTC, datetime
from itertools import chain

from apps.formats.limits import GB, MB
from tests.formats.uploads import Link, make_tar_gz, make_zip, skill_file
from tests.limits.lab import Refused, limit, noise, pack
from tests.support.installation import wait_for


def take_in(lab, data, path="imports/"):
    """On a worker, as the editor and the command do. Returns how many things are new."""
    job = lab.upload(path, data, headers={"Prefer": "respond-async"})
    ended = wait_for(
        lambda: "items" in (now := lab.get(f"imports/{job['id']}/")) and now, timeout=900
    )
    reasons = [item["reason"] for item in ended["items"] if item["outcome"] == "refused"]
    if ended["error"] or reasons:
        raise Refused(ended["error"] or reasons[0])
    return sum(item["outcome"] == "created" for item in ended["items"])


@limit(100_000, [100_001, 400_000], "100,000 files")
def files_in_an_import(lab, count):
    def entry(number):
        skill, file = divmod(number, 2000)
        return (
            (f"s{skill}/{file}", "A") if file else (f"s{skill}/SKILL.md", skill_file(f"s{skill}"))
        )

    assert take_in(lab, pack(map(entry, range(count)))) == 50


@limit(1 * GB - MB, [1 * GB + MB, 2 * GB], "1 GB")
def bytes_in_an_import(lab, size):
    def entries():
        for number in range(32):
            yield f"s{number}/SKILL.md", skill_file(f"s{number}")
            yield f"s{number}/a.bin", bytes([number]).ljust(min(size // 32, 49 * MB), b"\0")

    assert take_in(lab, pack(entries())) == 32


@limit(2, [40, 5000], "1 GB")
def bytes_that_links_repeat(lab, count):
    files = {f"s{number}/SKILL.md": skill_file(f"s{number}") for number in range(count)}
    links = {f"s{number}/a.bin": Link("../a.bin") for number in range(count)}
    assert take_in(lab, make_tar_gz({"a.bin": bytes(40 * MB)} | files | links)) == count


@limit(50 * MB, [50 * MB + 1, 500 * MB], "50 MB")
def skill_in_an_import(lab, size):
    data = noise(size) if size < 51 * MB else bytes(size)
    assert take_in(lab, pack([("a/SKILL.md", skill_file("a")), ("a/a.bin", data)])) == 1


@limit(32 * MB, [32 * MB + 1, 900 * MB], "32 MB")
def conversation_in_an_archive(lab, size):
    now = datetime.now(UTC).isoformat()
    turn = {
        "message": "Hello",
        "answer": "a" * 1500,
        "status": "done",
        "error": "",
        "created_at": now,
    }
    profile = {"id": 1, "name": "A", "provider": "openai", "model": "a"}
    record = {"title": "A", "updated_at": now, "profile": profile, "turns": [turn] * 20_000}
    files = {
        "skillhall.json": '{"version": 1, "scope": "personal"}',
        "conversations/1.json": json.dumps(record).encode().ljust(size),
    }
    assert take_in(lab, pack(files.items()), "data/import/") == 1


def offer(lab, plugins, files):
    listing = json.dumps(
        {"name": f"m{len(lab.get('marketplaces/')['results'])}", "plugins": plugins}
    )
    data = pack(chain([(".claude-plugin/marketplace.json", listing)], files))
    return lab.upload("marketplaces/", data)["id"]


@limit(5000, [5001, 150_000], "5,000 plugins")
def plugins_in_a_marketplace(lab, count):
    plugins = [{"name": f"p{number}", "source": f"p{number}"} for number in range(count)]
    files = ((f"p{number}/skills/a/SKILL.md", skill_file("a")) for number in range(5000))
    offer(lab, plugins, files)
    assert lab.post("plugins/p4999/install/")["skills"]


@limit(100 * MB - 1000, [100 * MB + 1, 900 * MB], "100 MB")
def bytes_in_a_plugin(lab, size):
    def files():
        for number in range(25):
            yield f"p/skills/s{number}/SKILL.md", f"# s{number}"
            data = noise(size // 25, number) if size < 100 * MB else bytes(size // 25)
            yield f"p/skills/s{number}/a.bin", data

    offer(lab, [{"name": f"p{size}", "source": "p"}], files())
    assert len(lab.post(f"plugins/p{size}/install/")["skills"]) == 25


@limit(8 * MB)
def values_in_a_manifest(lab, size):
    manifest = '{"name": "a", "other": [' + "{}," * (size // 3 - 20) + "0]}"
    files = {".claude-plugin/plugin.json": manifest, "skills/a/SKILL.md": skill_file("a")}
    lab.upload("marketplaces/", make_zip(files))
