"""Users' text stays text."""

import ast
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bzconf.base import rc_syntax
from bzconf.base.errors import Malformed, redact
from bzconf.base.render import starlark
from bzconf.emit.project_templates import c_string
from bzconf.workspace.rc import effective, reader

pytestmark = pytest.mark.quick

TRICKY = st.text("\"'\\#$%{} \t?/=;é日") | st.text(st.characters(exclude_categories=["Cc", "Cs"]))


@given(st.lists(TRICKY.filter(bool), min_size=1), st.text())
def test_words_and_comments_read_back_from_an_rc_file(words, remark):
    text = f"{rc_syntax.comment(remark)}\n{' '.join(map(rc_syntax.quote, words))}\nbuild --last\n"
    assert list(rc_syntax.lines(text)) == [(2, words), (3, ["build", "--last"])]


def test_rc_words_follow_bazels_rules_and_not_the_shells():
    text = "build 'a\\'b' c\\ d \"e#f\" g#h i\n# gone \\\nbuild --gone\nbuild \\\r\n  --x\n"
    assert list(rc_syntax.lines(text)) == [
        (1, ["build", "a'b", "c d", "e#f", "g"]),
        (4, ["build", "--x"]),
    ]


@given(
    st.lists(
        st.sampled_from(
            ["build", "build:a", "--config", "--config=a", " ", "\n", "\\", "'", "#", "-c"]
        )
        | st.text()
    )
)
def test_any_rc_text_expands_to_flags_of_its_own_lines(pieces):
    flags = effective.flags_in(reader.parse("".join(pieces), "rc"))
    try:
        assert set(effective.expand(flags, "test", "linux", ["a"])) <= set(flags)
    except Malformed as error:
        assert "turns itself on" in error.cause


@given(
    st.recursive(
        TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner), max_leaves=6
    )
)
def test_starlark_literals_read_back(value):
    assert ast.literal_eval(starlark(value)) == value


@settings(max_examples=10)
@given(st.lists(TRICKY | st.text("\n\x01\x1f01\\u"), min_size=10))
def test_c_strings_read_back_through_a_compiler(tmp_path, texts):
    prints = "".join(f"fputs({c_string(text)}, stdout); putchar(0);" for text in texts)
    source = f"#include <stdio.h>\nint main(void) {{ {prints} }}".encode()
    subprocess.run(
        ["gcc", "-w", "-trigraphs", "-xc", "-", "-o", tmp_path / "a"], input=source, check=True
    )
    assert subprocess.check_output([tmp_path / "a"]).decode().split("\0") == [*texts, ""]


def test_credentials_in_urls_are_hidden():
    assert (
        redact("see https://me:p@ss/w@host/x, grpcs://token@host")
        == "see https://***@host/x, grpcs://***@host"
    )
    harmless = "ssh://git@host/a https://host/a@b?c=d me@example.org"
    assert redact(harmless) == harmless


@pytest.mark.parametrize(
    ("flag", "secret"),
    [
        ("--remote_header=Authorization=", "Bearer abc.def"),
        ("--bes_header x-api-key=", "abc"),
        ("--repo_env=GITHUB_TOKEN=", "abc"),
        ("--action_env=db_password=", "a=b@c"),
    ],
)
def test_a_credential_in_a_flag_of_bazels_is_hidden(flag, secret):
    assert redact(f'"{flag}{secret}" --repo_env=CC=gcc') == f'"{flag}***" --repo_env=CC=gcc'
