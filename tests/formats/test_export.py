import io
import tempfile
from pathlib import Path

import pytest
import skills_ref
from hypothesis import assume, example, given
from hypothesis import strategies as st

from apps.formats.errors import FormatError
from apps.formats.export import make_strict, write_folder, write_zip
from apps.formats.front_matter import check_front_matter
from apps.formats.paths import check_file_path, check_file_paths
from apps.formats.skill import (
    SkillDocument,
    SupportingFile,
    clean_body,
    clean_description,
    write_skill,
)
from apps.formats.text import make_storable
from tests.formats.uploads import quick, read_upload

texts = (st.text(max_size=30) | st.text("-: #'\"\\\na", max_size=12)).map(make_storable)
keys = st.sampled_from(["license", "compatibility", "allowed-tools", "metadata", "hooks", "a---b"])
values = st.recursive(
    texts | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
steps = st.sampled_from(["a", "A", "SKILL.md", "skill.md", "skills", "e\u0301", "周 报", ".env"])
files = st.builds(
    SupportingFile,
    st.lists(steps, min_size=1, max_size=3).map(lambda names: "/".join(["x", *names])),
    st.binary(max_size=20),
    st.booleans(),
)
documents = st.builds(
    SkillDocument,
    name=st.sampled_from(["tea", "1", "no", "skills"]),
    description=texts.map(clean_description),
    body=texts.map(clean_body),
    title=st.sampled_from(["", "Green Tea"]),
    auto_offer=st.booleans(),
    front_matter=st.dictionaries(keys, values, max_size=4),
    files=st.lists(files, max_size=4).map(lambda all_: tuple(sorted(all_, key=lambda f: f.path))),
)


def pack(document):
    packed = io.BytesIO()
    write_zip(packed, write_folder(document))
    return packed.getvalue()


@quick
@given(documents)
@example(SkillDocument("a", "", "", files=(SupportingFile("x/SKILL.md", b"\xff", True),)))
@example(SkillDocument("a" * 64, "", "", files=(SupportingFile("x" * 1024, b""),)))
def test_export_then_import_gives_the_same_skill_and_the_same_bytes(document):
    try:
        check_file_paths(file.path for file in document.files)
    except FormatError:
        assume(False)

    [found] = read_upload(pack(document))

    assert found.skill == document
    assert pack(found.skill) == pack(document)


@quick
@given(documents.filter(lambda document: document.description))
@example(SkillDocument("a", "long " * 400, "", front_matter={"compatibility": "x" * 501}))
def test_the_reference_validator_accepts_a_strict_export(document):
    strict = make_strict(document)
    with tempfile.TemporaryDirectory() as root:
        (folder := Path(root, document.name)).mkdir()
        (folder / "SKILL.md").write_bytes(write_skill(strict))

        assert skills_ref.validate(folder) == []
        assert skills_ref.read_properties(folder).description == strict.description
    check_front_matter(strict.front_matter)
    assert make_strict(strict) == strict


def test_a_strict_export_moves_other_keys_to_metadata():
    keys = {"allowed-tools": ["Read", "Bash(ls:*)"], "tags": ["é"], "metadata": {"v": "1.10"}}

    strict = make_strict(SkillDocument("a", "A.", "", auto_offer=False, front_matter=keys))

    assert strict.front_matter == {
        "allowed-tools": "Read Bash(ls:*)",
        "metadata": {
            "disable-model-invocation": "true",
            "skillhall-strict": "true",
            "tags": '["é"]',
            "v": "1.10",
        },
    }


@pytest.mark.parametrize("path", [".git/config", "a/node_modules/b", ".skillhall-one-skill"])
def test_a_skill_holds_no_file_that_an_import_would_leave_out(path):
    with pytest.raises(FormatError, match="Leave it out"):
        check_file_path(path)
