"""One skill, through REST."""

import hashlib
from base64 import b64encode

from apps.formats.limits import KB, MB
from tests.limits.lab import limit, lines, noise
from tests.support.model_server import Call


def save(lab, files=None, **values):
    files = files or {}
    encoded = [{"path": path, "content": b64encode(data).decode()} for path, data in files.items()]
    made = lab.post(
        "skills/", name=f"a{len(lab.get('skills/')['results'])}", files=encoded, **values
    )
    skill = lab.get(f"skills/{made['id']}/")
    assert values.items() <= skill.items()
    digests = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
    assert {file["path"]: file["sha256"] for file in skill["files"]} == digests
    return skill


@limit(1 * MB, [1 * MB + 1, 9 * MB], "1 MB")
def body(lab, size):
    save(lab, body=lines(size))


@limit(1 * MB)
def body_of_dense_markup(lab, size):
    table = "|a" * 250 + "\n" + "|-" * 250 + "\nb" * 250 + "\n\n"
    link = f"[a]: https://example.com/{'a' * 200_000}\n\n"
    for start, piece in [("", "- a\n"), ("", "*a* "), ("", "["), ("", table), (link, "[a] " * 99)]:
        skill = save(lab, body=(start + piece * (size // len(piece)))[:size])
        lab.browse(f"skills/{skill['id']}/")
        lab.browse("skills/preview/", data={"body": skill["body"]})


@limit(64 * KB, [64 * KB + 1, 9 * MB], "64 KB")
def front_matter(lab, size):
    save(lab, front_matter={"a": "x" * (size - 4)})


@limit(16, [17, 90], "16 levels")
def front_matter_depth(lab, depth):
    value = "a"
    for _level in range(depth):
        value = {"a": value}
    save(lab, front_matter=value)


@limit(1024, [1025, 9 * MB], "1,024")
def path_in_a_skill(lab, size):
    save(lab, {("a/" * size)[: size - 1] + "b": b"A"})


@limit(2000, [2001, 60_000], "2000 files")
def supporting_files(lab, count):
    save(lab, {f"{number}.txt": b"%d" % number for number in range(count)})


@limit(50 * MB, [50 * MB + 1, 200 * MB], "50 MB|75 MB")
def supporting_bytes(lab, size):
    skill = save(lab, {"a.bin": noise(size)})
    assert len(lab.send("GET", f"skills/{skill['id']}/export/").content) > size


@limit(50 * MB)
def supporting_lines(lab, size):
    save(lab, {"a.txt": lines(size).encode()})


@limit(10 * MB, [10 * MB + 1], "opens 10,485,760")
def file_that_a_model_reads(lab, size):
    if size == 10 * MB:
        files = {f"{each}.txt": lines(each).encode() for each in [size, size + 1]}
        lab.skill = save(lab, files)["name"]
    assert "ab\nab" in lab.call(Call("Read", path=f"/skills/{lab.skill}/{size}.txt"))
