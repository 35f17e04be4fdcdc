"""The committed files that come from the option records are current."""

import jsonschema
import pytest
import yaml

from devenv import packages, reference
from devenv.workspace import CHECKOUT

PROJECTS = [CHECKOUT, CHECKOUT / "examples/project"]


@pytest.mark.parametrize(("path", "text"), reference.files().items(), ids=list(reference.files()))
@pytest.mark.quick
def test_the_reference_and_the_schema_are_current(path, text):
    assert (CHECKOUT / path).read_text() == text, "run tools/regenerate"


@pytest.mark.parametrize("folder", PROJECTS, ids=lambda path: path.name)
@pytest.mark.quick
def test_our_own_package_is_current_and_our_project_files_fit_the_schema(ws, folder):
    if folder == CHECKOUT:  # The example commits no package.
        ws.bzconf("generate", "--check", "--workspace", folder)
    jsonschema.validate(yaml.safe_load((folder / "bzconf.yaml").read_text()), reference.schema())


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("optoins: {}", False),
        ("options: {a: {type: float}}", False),
        ("checks: {a: {heder: x}}", False),
        ("defaults: {linker: ld}", False),
        ("requires: {gxx: 11}", False),
        ("options: {a: {type: int, min: 1}}", True),
        ("defaults: {linker: gold, cuda_copt: [-lineinfo]}", True),
    ],
)
@pytest.mark.quick
def test_the_schema_and_bzconf_agree_on_a_file(ws, text, is_valid):
    ws.write({"bzconf.yaml": text})
    ws.bzconf("generate", code=0 if is_valid else 2)
    assert jsonschema.Draft7Validator(reference.schema()).is_valid(yaml.safe_load(text)) == is_valid


def test_a_package_with_odd_text_passes_buildifier(ws):
    ws.write(
        {
            "bzconf.yaml": "options:\n  a: {type: string, default: 'é\"\\', help: x\\}\n  b: {choices: [z, c++]}"
        }
    )
    ws.bzconf("generate")
    ws.run(
        packages.conda("buildifier") / "bin/buildifier",
        "-mode=check",
        "-lint=warn",
        "-r",
        "third_party",
    )


@pytest.mark.quick
def test_the_shell_completes_commands_flags_and_values(ws):
    ws.write({"bzconf.yaml": "options: {store: {choices: [ram, disk]}}"})

    def complete(line):
        env = {
            "_BZCONF_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        return [row.partition(",")[2] for row in ws.bzconf(**env).stdout.splitlines()]

    assert complete("bzconf d") == ["detect", "doctor"]
    assert complete("bzconf --cuda-a") == ["--cuda-archs"]
    assert complete("bzconf configure --store r") == ["ram"]
