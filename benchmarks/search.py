"""How well search works, once every skill has its embedding.

A retrieval set is a folder with `tools.jsonl` (name, description, body) and `queries.jsonl`
(query, and the relevant names).
"""

import io
import json
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Figure
from tests.support.chat import connect
from tests.support.installation import Installation

TOP = 10
# No endpoint tells how far the workers are.
_AWAIT_EMBEDDINGS = """
import time
from django.db.models import F
from apps.accounts.models import Tenant
from apps.core.row_security import tenant_scope
from apps.skills.models import Skill
from apps.skills.search import encoder

with tenant_scope(Tenant.objects.get(slug={slug!r}).id):
    waiting = Skill.objects.filter(deleted_at=None).exclude(embedding__change=F("change"))
    while encoder.is_enabled() and waiting.exists():
        time.sleep(1)
"""


def await_embeddings(installation: Installation, slug: str) -> float:
    manage = Path(__file__).parent.parent / "manage.py"
    command = [sys.executable, manage, "shell", "-v0", "-c", _AWAIT_EMBEDDINGS.format(slug=slug)]
    started = time.perf_counter()
    subprocess.run(command, env=installation.env, check=True, timeout=1800)
    return round(time.perf_counter() - started, 1)


def measure_recall(
    installation: Installation, retrieval: Path, distractors: Path | None
) -> Iterator[Figure]:
    owner = "owner@recall.example"
    installation.run("create-tenant", "recall", "--owner", owner)
    api = connect(
        installation.url, installation.run("create-token", "recall", owner).stdout.strip()
    )
    tools, queries = (
        [json.loads(line) for line in (retrieval / name).read_text().splitlines()]
        for name in ("tools.jsonl", "queries.jsonl")
    )

    def upload(files: dict[str, bytes]) -> list[dict[str, str]]:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        answer = api.post("imports/", files={"file": packed.getvalue()}, timeout=600)
        await_embeddings(installation, "recall")
        return answer.json()["items"]

    def recall() -> float:
        found = 0
        for query in queries:
            rows = api.get("skills/", params={"q": query["query"], "limit": TOP}).json()["results"]
            found += any(labels.get(row["name"]) in query["relevant"] for row in rows)
        return round(100 * found / len(queries), 1)

    by_path = {f"{number}/SKILL.md": tool for number, tool in enumerate(tools)}
    items = upload({path: _as_skill(tool) for path, tool in by_path.items()})
    labels = {item["name"]: by_path[item["path"]]["name"] for item in items}
    yield Figure(f"found in the top {TOP}, %", recall())
    if distractors:
        paths = distractors.rglob("SKILL.md")
        upload({f"{number}/SKILL.md": path.read_bytes() for number, path in enumerate(paths)})
        yield Figure(f"found in the top {TOP} among distractors, %", recall())


def _as_skill(tool: dict[str, str]) -> bytes:
    name, description = (
        json.dumps(tool[key], ensure_ascii=False) for key in ("name", "description")
    )
    return f"---\nname: {name}\ndescription: {description}\n---\n{tool['body']}".encode()
