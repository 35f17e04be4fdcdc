"""A wheel's tag, its metadata and its file."""

import re
import shutil
import stat
import tempfile
import time
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from packaging import tags
from wheel.wheelfile import WheelFile

import bzconf
from bzconf.audit import libraries
from bzconf.base.errors import Impossible
from bzconf.base.render import render
from bzconf.base.version import Version
from bzconf.shipping import destinations
from bzconf.shipping.pyproject import FILE, PythonProject
from bzconf.shipping.tree import Item, Tree

PURE = tags.Tag("py3", "none", "any")
_SYMBOL_OF_PYTHON = re.compile(rb"\0_?Py[A-Z_]\w+\0")


def tag(tree: Tree, plan: Mapping[str, Any], abi3: int | None, *, editable: bool) -> tags.Tag:
    """It promises a glibc only where one was asked for, and a Python only where one is needed."""
    binaries = [item for item in tree.items.values() if item.is_binary]
    if not binaries:
        return PURE
    platform = f"linux_{plan['cpu']['family']}"
    if plan["glibc"] and not editable:
        platform = f"manylinux_{plan['glibc']['glibc'].replace('.', '_')}_{plan['cpu']['family']}"
    if abi3:
        return tags.Tag(f"cp3{abi3}", "abi3", platform)
    if any(_SYMBOL_OF_PYTHON.search(item.read()) for item in binaries):
        python = next(iter(tags.sys_tags()))
        return tags.Tag(python.interpreter, python.abi, platform)
    return tags.Tag("py3", "none", platform)


def add_metadata(tree: Tree, project: PythonProject) -> None:
    """All of the `.dist-info` folder that is known without a build."""
    metadata, folder = project.metadata, f"{project.stem}.dist-info"
    tree.add(f"{folder}/METADATA", Item(FILE, bytes(metadata.as_rfc822())))
    groups = {"console_scripts": metadata.scripts, "gui_scripts": metadata.gui_scripts}
    lines = []
    for group, entries in (groups | metadata.entrypoints).items():
        if entries:
            lines += [f"[{group}]", *(f"{name} = {to}" for name, to in entries.items()), ""]
    if lines:
        tree.add(f"{folder}/entry_points.txt", Item(FILE, "\n".join(lines).encode()))
    for path in project.licences:
        tree.add_file(f"{folder}/licenses/{path.relative_to(project.folder)}", FILE, str(path))


def add_import_hook(tree: Tree, project: PythonProject) -> None:
    """In an editable wheel, it stands in for the Python source."""
    module = f"_{project.name}_editable"
    sources = {name.removesuffix(".py"): str(path) for name, path in project.packages.items()}
    hook = render("shipping/templates/editable.py", sources=ascii(sources))
    tree.add(f"{module}.py", Item(FILE, hook.encode()))
    tree.add(f"{module}.pth", Item(FILE, f"import {module}\n".encode()))


def write(
    tree: Tree,
    project: PythonProject,
    its_tag: tags.Tag,
    folder: Path,
    date: int,
    others: Collection[str] = (),
    *,
    editable: bool,
) -> str:
    """Gives the file's name. `others` are the libraries that other wheels provide."""
    lines = ["Wheel-Version: 1.0", f"Generator: bzconf {bzconf.__version__}"]
    lines += [f"Root-Is-Purelib: {str(its_tag == PURE).lower()}", f"Tag: {its_tag}", ""]
    tree.add(f"{project.stem}.dist-info/WHEEL", Item(FILE, "\n".join(lines).encode()))
    name = f"{project.stem}-{its_tag}.whl"
    with tempfile.TemporaryDirectory(prefix="bzconf-") as scratch:
        # An editable wheel is unpacked at once, and then thrown away.
        _pack(
            tree,
            Path(scratch, name),
            date,
            zipfile.ZIP_STORED if editable else zipfile.ZIP_DEFLATED,
        )
        if its_tag.platform.startswith("manylinux"):
            _check_manylinux(Path(scratch, name), its_tag.platform, others)
        with destinations.replacing(folder / name) as file, Path(scratch, name).open("rb") as made:
            shutil.copyfileobj(made, file)
    return name


def _pack(tree: Tree, path: Path, date: int, compression: int) -> None:
    when = time.gmtime(max(date, destinations.EARLIEST_DATE))[:6]
    with WheelFile(path, "w") as wheel:
        for name, item in sorted(tree, key=lambda pair: ".dist-info/" in pair[0]):
            member = zipfile.ZipInfo(name, when)
            member.external_attr = (stat.S_IFREG | item.mode) << 16
            member.compress_type = compression
            wheel.writestr(member, item.read())


def _check_manylinux(path: Path, platform: str, others: Collection[str]) -> None:
    """auditwheel knows the whole standard, with the versions of libgcc and zlib too."""
    from auditwheel.error import NonPlatformWheelError
    from auditwheel.wheel_abi import analyze_wheel_abi

    def glibc_of(name: str) -> Version | None:
        return Version.find(name.replace("_", ".")) if name.startswith("manylinux") else None

    left_out = frozenset([*others, *libraries.DRIVERS])
    try:
        said = analyze_wheel_abi(
            None, None, path, left_out, disable_isa_ext_check=True, allow_graft=False
        )
    except NonPlatformWheelError:  # It has static libraries alone.
        return
    earned, promised = glibc_of(said.overall_policy.name), glibc_of(platform)
    # The standard skips some versions. The audit has held the files to the very one.
    known = filter(None, (glibc_of(policy.name) for policy in said.policies))
    next_known = min((one for one in known if promised and one >= promised), default=promised)
    if not earned or (next_known and earned > next_known):
        raise Impossible(
            f"auditwheel finds that the wheel is {said.overall_policy.name}, and not {platform}.",
            "build without `glibc`, and run `auditwheel -v show` on that wheel to see why.",
        )
