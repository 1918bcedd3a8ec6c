"""A workspace and its sandbox, at their default sizes."""

import tempfile

from apps.formats.limits import GB, MB
from tests.limits.lab import Refused, limit, lines
from tests.support.model_server import Call
from tests.support.workspace import grant_workspace


def begin(lab):
    grant_workspace(lab.cast, lab.cast.owner)
    lab.send("DELETE", "workspace/")


def put(lab, name, size):
    with tempfile.TemporaryFile() as file:
        file.truncate(size)
        assert lab.upload("files/", file, name)["size"] == size


def run(lab, script):
    begin(lab)
    output = lab.call(Call("Bash", command=f"{script} && echo It worked"))
    lab.send("DELETE", "workspace/")
    if "It worked" not in output:
        raise Refused(output)


@limit(256 * MB, [256 * MB + 1, 2 * GB], "256.0|1 GB")
def workspace_file(lab, size):
    begin(lab)
    put(lab, "a", size)
    assert len(lab.send("GET", "files/a").content) == size
    begin(lab)


@limit(1 * GB, [1 * GB + 200 * MB], r"most 1\.0")
def workspace_bytes(lab, size):
    if size == 1 * GB:
        begin(lab)
        for name in "abcd":
            put(lab, name, 256 * MB)
        return
    try:
        put(lab, "e", size - 1 * GB)
    finally:
        assert lab.get("workspace/")["size"] == 1 * GB
        begin(lab)


@limit(10 * MB, [10 * MB + 1, 100 * MB], r"10\.0\sMB")
def workspace_text(lab, size):
    begin(lab)
    lab.upload("files/", lines(size).encode(), "a.txt")
    assert "ab\nab" in lab.call(Call("Read", path="a.txt"))


@limit(10_000, [200_000], "10,?000")
def workspace_entries(lab, count):
    run(lab, f"seq {count} | xargs touch && sleep 1")


@limit(40, [400], "40")
def workspace_depth(lab, depth):
    run(lab, f"mkdir -p {'d/' * depth} && sleep 1")


@limit(10 * MB - 100, [10 * GB], "10 MB")
def sandbox_output(lab, size):
    run(lab, f"yes | head -c {size}")


@limit(256 * MB, [2 * GB], "File too large")
def sandbox_file(lab, size):
    run(lab, f"head -c {size} /dev/zero > a")


@limit(127 * MB, [250 * MB], "No space")
def sandbox_temporary_files(lab, size):
    run(lab, f"head -c {size} /dev/zero > /tmp/a")


@limit(950 * MB, [2 * GB], "MemoryError")
def sandbox_memory(lab, size):
    run(lab, f"python3 -c 'bytearray({size})'")


@limit(120, [300], "temporarily unavailable")
def sandbox_processes(lab, count):
    spawn = f"[subprocess.Popen(['sleep', '9']) for _ in range({count})]"
    run(lab, f'python3 -c "import subprocess; {spawn}"')
