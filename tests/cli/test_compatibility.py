"""What users stored with a release, and what they wrote against it, keeps working.

Each folder tests/data/VERSION is frozen: add one for a release that adds to the interface.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from devenv.projects import PROBE, build_probe
from interface import current
from libraries import depend_on, macros

RELEASES = sorted(path.parent for path in Path(__file__).parents[1].glob("data/*/interface.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_workspace_opens_whole(ws, cuda_12_9, release):
    for name, target in (("bzconf.yaml", "."), ("node.json", "."), ("answers.yaml", ".bzconf")):
        (ws.root / target).mkdir(exist_ok=True)
        shutil.copy(release / name, ws.root / target)
    done = ws.bzconf("--json", CUDA_HOME=str(cuda_12_9))
    plan, expected = json.loads(done.stdout), json.loads((release / "plan.json").read_text())
    for key, value in expected.items():
        assert value == (
            {k: plan[key][k] for k in value} if isinstance(value, dict) else plan[key]
        ), key
    assert ws.read(".bzconf/answers.yaml") == (release / "answers.yaml").read_text()
    assert not re.search("has no option|is not used", done.stderr)


def test_a_workspace_that_0_1_configured_keeps_every_answer_and_builds(bws):
    shutil.copytree(RELEASES[0] / "workspace", bws.root, dirs_exist_ok=True)
    kept = {name: bws.read(name) for name in (".bzconf/answers.yaml", ".bazelrc", "bzconf.yaml")}
    before = json.loads(bws.read("plan.json"))
    bws.write({**PROBE, ".bzconf/stamp": "of another bzconf\n{}"})
    bws.bzconf("--check", code=3)
    done = bws.bzconf("--json")
    plan = json.loads(done.stdout)
    assert done.stderr.count("warning") == 1 and "rewrites the committed files" in done.stderr
    assert {name: bws.read(name) for name in kept} == kept
    assert set(plan.pop("configs")) >= set(before.pop("configs"))
    for key in ("linker", "version"):  # These are the machine's.
        del plan["cc"][key], before["cc"][key]
    assert {key: plan[key] for key in before} == before
    assert build_probe(bws, "//third_party/bzconf/cc:have_z") == (
        "gcc",
        "11",
        "17",
        {"sse4_2", "avx"},
    )


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_a_published_library_serves_a_consumer_with_and_without_bzconf(bws, version):
    release = RELEASES[0].with_name(version)
    shutil.copytree(release / "library", bws.home / "published")
    depend_on(bws, "published")
    alone = macros(bws, "@published")
    assert (alone["PUBLISHED_LEVEL"], alone["PUBLISHED_SIZE_OF_LONG"]) == ("1", "8")

    shutil.copytree(release / "consumer", bws.root, dirs_exist_ok=True)
    assert bws.plan()["modules"] == json.loads(bws.read("plan.json"))["modules"]
    listed = macros(bws, "@published")
    assert (listed["PUBLISHED_LEVEL"], listed["PUBLISHED_LOG"]) == ("3", "1")


def test_every_released_name_is_still_there(ws, cuda_13):
    names = current(ws, cuda_13)
    for release in RELEASES:
        assert not set((release / "interface.txt").read_text().splitlines()) - names, release.name
