"""Runs each `sh` block of the manual. A block whose first line names a file is that file."""

import os
import re
import shutil

import pytest

from devenv.workspace import CHECKOUT
from machines import describe

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|yaml|cpp|starlark)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALLS = ("pipx install .", "uv tool install git+URL")  # test_install.py runs these.
DEVENV = "".join(path.read_text() for path in CHECKOUT.glob("tools/devenv/**/*.py"))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```sh" in p.read_text()], ids=lambda p: p.name
)
def test_the_commands_of_a_page_work(bws, cuda_13, page):
    bws.install_bzconf()
    bws.use_bazelisk()
    bws.env |= {"CUDA_HOME": str(cuda_13), "BZCONF_CC": "gcc"}
    if page.name == "tutorial.md":  # It starts in an empty folder.
        (bws.root / "MODULE.bazel").unlink()
    else:
        bws.add_examples()
        shutil.copy(CHECKOUT / "bzconf.yaml", bws.root)
        bws.bzconf("generate")
        for name, cpu in (("old-node", "ivybridge"), ("arm-node", "a72")):
            shutil.copy(describe(bws, cpu), bws.root / f"{name}.cpuinfo")
    for language, text in BLOCK.findall(page.read_text()):
        if language != "sh" and (name := re.match(r"(?:#|//) ([\w.]+)(, at its end)?\n", text)):
            bws.append(name[1], text) if name[2] else bws.write({name[1]: text})
        for line in text.splitlines() if language == "sh" else ():
            command = line.partition("  #")[0].strip()
            if command in INSTALLS:
                continue
            if command.startswith(("./configure.py", "tools/")) and page.name != "tutorial.md":
                program, *flags = command.split()  # These set up tools, or run this very test.
                assert os.access(CHECKOUT / program, os.X_OK), command
                assert all(f'"{flag}"' in DEVENV for flag in flags if flag[:2] == "--"), command
            else:
                bws.run("bash", "-c", line)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
            anchor
        )
