"""Each command in the manual is run, or parsed, or listed here with the reason why it is not."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import dropwhile
from pathlib import Path

import pytest
import typer

from apps.accounts.services import teams
from apps.formats.skill import SupportingFile
from apps.skills import services as skills
from config import cli
from tests.exchange.git_server import GitServer, commit, git
from tests.manual.examples import EXAMPLES, ROOT
from tests.support.chat import change, write_skills
from tests.support.installation import SKILLHALL

# These take over a whole installation. `tests/runtime` runs them on one of its own.
PARSED = {"up", "backup", "restore", "doctor"}
SCRIPTS = ("bin/", "benchmarks/")
NOT_RUN = {
    "needs the package index, as `bin/try-deployment` does": {"pip", "python3"},
    "needs root and systemd": {"useradd", "cp", "systemctl", "journalctl"},
    "needs Docker": {"docker"},
    "needs a Postgres of the reader's own": {"createuser", "createdb"},
    "needs an XFS volume": {"xfs_quota"},
}


def words_of(command):
    """Those of a pipe's last program, without the variables that are set for it."""
    words = shlex.split(command.rpartition(" | ")[2], comments=True)
    return list(dropwhile(re.compile(r"[A-Z_]+=").match, words))


def way_to_try(command):
    program, *arguments = words_of(command)
    if program == "curl":
        return "run"
    if program == "skillhall":
        return "parse" if arguments[0] in PARSED else "run"
    if program.startswith(SCRIPTS):
        return "find"
    return "skip" if any(Path(program).name in each for each in NOT_RUN.values()) else None


def commands(way):
    scripts = [example for example in EXAMPLES if example.language == "sh"]
    return [(e.page, line) for e in scripts for line in e.commands if way_to_try(line) == way]


def test_no_command_is_left_out_without_a_reason():
    assert commands(None) == []


def test_the_servers_commands_take_these_arguments():
    group = typer.main.get_group(cli.app)

    assert commands("parse")
    for _page, command in commands("parse"):
        _program, name, *arguments = words_of(command)
        group.commands[name].make_context(name, arguments)


def test_the_checkout_has_these_scripts():
    scripts = {words_of(command)[0] for _page, command in commands("find")}

    assert "bin/start" in scripts
    assert [script for script in scripts if not os.access(ROOT / script, os.X_OK)] == []


@pytest.fixture
def home(tmp_path):
    """A reader's folder, with the files that the examples name."""
    folder = write_skills(tmp_path / "home/.claude/skills")
    shutil.make_archive(tmp_path / "home/skills", "zip", folder)
    (folder / "release-notes").mkdir()
    (folder / "release-notes/SKILL.md").write_text("---\ndescription: For releases.\n---\nList.")
    (tmp_path / "home/.curlrc").write_text("fail-with-body\nnoproxy = *\n")
    git(tmp_path / "home", "init")
    return tmp_path / "home"


@pytest.fixture
def stand_ins(cast, installation, model, tmp_path):
    """What this tenant has in place of each name, number and address in the examples."""
    owner = cast.owner
    for name in ["Small", "Large"]:
        change(owner.add_profile(model), name=name, auto_title=False)
    skill = owner.add_skill(files=[SupportingFile("notes.md", b"Notes.")])
    for version in [1, 2]:
        skills.update_skill(owner.actor, skill.id, version=version, body=f"Draft {version}.")
    repository = write_skills(tmp_path / "git/owner/repository/skills").parent
    git(repository, "init", "--initial-branch=main")
    commit(repository, {})

    with GitServer(tmp_path / "git") as github:
        yield {
            "https://skills.example.com": installation.url,
            "https://github.com": github.url,
            "skills/42/": f"skills/{skill.id}/",
            '"teams": [3]': f'"teams": [{teams.create_team(owner.actor, name="Desk").id}]',
            "acme owner@example.com": f"{cast.slug} {owner.email}",
            "--profile NAME": "--profile Small",
            "skillhall evals": "skillhall evals --limit 1",
        }


@pytest.mark.parametrize("page", dict(commands("run")))
def test_a_pages_commands_succeed(page, cast, installation, home, stand_ins):
    token = cast.owner.token()
    env = {name: value for name, value in installation.env.items() if "XDG_" not in name} | {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": "",
        "PATH": f"{SKILLHALL.parent}:{os.environ['PATH']}",
        "SKILLHALL_URL": installation.url,
        "SKILLHALL_TOKEN": token,
    }

    for command in [command for each, command in commands("run") if each == page]:
        for example, real in stand_ins.items():
            command = command.replace(example, real)
        assert set(re.findall(r"://([\w.-]+)", command)) <= {"127.0.0.1"}, "It needs a stand-in."
        typed = token if "skillhall login" in command else "Hello"
        done = subprocess.run(
            command, shell=True, input=typed, cwd=home, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
