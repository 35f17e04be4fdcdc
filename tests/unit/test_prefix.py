"""Installs into a prefix and archives into a folder, also side by side, killed, and out of room."""

import contextlib
import errno
import fcntl
import itertools
import os
import random
import resource
import signal
import tarfile

import pytest

from bzconf.base.errors import BzconfError
from bzconf.shipping import destinations, journal, records
from bzconf.shipping.prefix import Prefix
from bzconf.shipping.tree import Item, Tree

pytestmark = pytest.mark.quick

SEEDS = range(100)
CALLS = ("chmod", "link", "mkdir", "replace", "symlink", "unlink")


def prefix(folder, project="one"):
    return Prefix(str(folder), project, folder / records.IN_PREFIX)


def tree_of(files):
    """A text stands for a link."""
    tree = Tree()
    for path, what in files.items():
        tree.add(path, Item("//:a", link=what) if isinstance(what, str) else Item("//:a", what))
    return tree


def release(rng, project, count):
    files = {f"{rng.choice(['bin', 'lib', 'lib/deep'])}/{project}{n}": n for n in range(count)}
    made = {path: rng.randbytes(rng.randrange(1, 3000)) for path in files}
    return made | {f"lib/lib{project}.so": f"lib{project}.so.{count}"}


def content(folder):
    """Every file and link, but for the records."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if not path.is_dir() and not (path.parent.name == "installed" and path.suffix == ".json")
    }


def start(action, fault=None, at=0):
    """Runs `action` in a process of its own, whose call number `at` to the disk meets `fault`."""
    if child := os.fork():
        return child
    code = 9
    try:
        _inject(fault, at)
        action()
        code = 0
    except BzconfError as error:
        code = 2 if journal.FILE in error.footer else 1
    finally:
        os._exit(code)


def _inject(fault, at):
    numbers = itertools.count()

    def faulty(real):
        def call(*arguments, **named):
            number = next(numbers)
            if number == at and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if (number == at and fault == "error") or (number >= at and fault == "dead disk"):
                raise OSError(errno.EIO, "Input/output error")
            return real(*arguments, **named)

        return call

    for name in CALLS:
        setattr(os, name, faulty(getattr(os, name)))
    if fault == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (at * 40, at * 40))


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_an_install_is_whole_or_undone_or_says_what_it_left(tmp_path):
    outcomes = set()
    for seed in SEEDS:
        rng, folder = random.Random(seed), tmp_path / str(seed)
        old, new, other = release(rng, "one", 12), release(rng, "one", 16), release(rng, "two", 9)
        prefix(folder).install(tree_of(old))
        fault = ("kill", "error", "dead disk", "full")[seed % 4]
        install = lambda: prefix(folder).install(tree_of(new))  # noqa: B023, E731
        code = finish(start(install, fault, rng.randrange(60)))
        outcomes.add((fault, code))
        is_marked = (folder / journal.FILE).exists()
        if code in (0, 1):
            assert content(folder) == (old if code else old | new), seed
        else:
            assert code in (2, -signal.SIGKILL), seed
            assert is_marked or content(folder) == old, seed
        prefix(folder, "two").install(tree_of(other))  # Any project's install clears up.
        assert content(folder) in (old | other, old | new | other), seed
        prefix(folder).uninstall()
        assert content(folder) == other, seed
    assert outcomes >= {("kill", -9), ("error", 1), ("dead disk", 2), ("full", 1), ("error", 0)}


def test_installs_side_by_side_are_each_whole_although_another_is_killed(tmp_path):
    for seed in SEEDS:
        rng, folder = random.Random(seed), tmp_path / str(seed)
        releases = {name: release(rng, name, 20) for name in ("one", "two", "killed")}
        children = {}
        for name in rng.sample(sorted(releases), 3):
            install = lambda: prefix(folder, name).install(tree_of(releases[name]))  # noqa: B023, E731
            children[name] = start(install, "kill" * (name == "killed"), rng.randrange(40))
        codes = {name: finish(child) for name, child in children.items()}
        assert codes == {"one": 0, "two": 0, "killed": -signal.SIGKILL}, seed
        assert content(folder).items() >= (releases["one"] | releases["two"]).items(), seed
        prefix(folder).uninstall()
        assert content(folder) == releases["two"], seed


def test_archives_into_one_folder_are_each_whole_or_leave_the_old_one(tmp_path):
    def unpacked(path):
        with tarfile.open(path) as archive:
            return {
                m.name: m.linkname or archive.extractfile(m).read()
                for m in archive
                if not m.isdir()
            }

    codes = set()
    for seed in SEEDS:
        rng, path = random.Random(seed), tmp_path / f"{seed}/p.tar.gz"
        old, *releases = (release(rng, "p", 4) for _ in range(3))
        destinations.to_archive(tree_of(old), path, 0)
        children = []
        for files in releases:
            write = lambda: destinations.to_archive(tree_of(files), path, 0)  # noqa: B023, E731
            children.append(start(write, rng.choice([None, "kill", "error", "full"]), 1))
        ended = list(map(finish, children))
        codes.update(ended)
        written = [files for files, code in zip(releases, ended, strict=True) if not code]
        assert unpacked(path) in (written or [old]), seed
        destinations.to_archive(tree_of(old), path, 0)
        assert os.listdir(path.parent) == ["p.tar.gz"], seed
    assert codes == {0, 1, -signal.SIGKILL}


def test_uninstall_removes_only_what_this_project_wrote_and_nobody_has_changed(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "there").write_bytes(b"t")
    (tmp_path / "there").chmod(0o644)
    prefix(tmp_path).install(tree_of({"bin/old": b"o", "empty/a": b"a"}))
    files = {"etc/edited": b"e", "lib/both": b"b", "lib/link": "both", "there": b"t"}
    prefix(tmp_path).install(tree_of(files))
    prefix(tmp_path, "two").install(tree_of({"lib/both": b"b"}))
    (tmp_path / "etc/edited").write_bytes(b"mine")

    listed = prefix(tmp_path).uninstall(dry_run=True)
    assert listed == prefix(tmp_path).uninstall()
    assert listed.removed == ["bin/old", "empty/a", "lib/link"]
    assert listed.kept == {
        "etc/edited": "it has changed since the install",
        "lib/both": "two has installed it too",
        "there": "it was there before the install",
    }
    with pytest.raises(BzconfError, match="no record that one was installed"):
        prefix(tmp_path).uninstall()
    prefix(tmp_path, "two").uninstall()
    assert sorted(os.listdir(tmp_path)) == ["empty", "etc", "there"]


def test_another_projects_file_is_not_replaced(tmp_path):
    prefix(tmp_path).install(tree_of({"include/config.h": b"one"}))
    with pytest.raises(BzconfError, match=r"config\.h belongs to one"):
        prefix(tmp_path, "two").install(tree_of({"bin/two": b"", "include/config.h": b"two"}))
    assert content(tmp_path) == {"include/config.h": b"one"}


def test_uninstall_follows_no_link_out_of_the_prefix(tmp_path):
    prefix(folder := tmp_path / "prefix").install(tree_of({"lib/a": b"a"}))
    (folder / "lib").rename(tmp_path / "moved")
    (folder / "lib").symlink_to(tmp_path / "moved")
    assert prefix(folder).uninstall().kept == {"lib/a": "it lies outside the prefix"}
    assert (tmp_path / "moved/a").exists()


def test_an_install_that_another_machine_is_running_is_not_undone(tmp_path):
    with open(tmp_path / journal.FILE, "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(BzconfError, match="another machine is installing"):
            prefix(tmp_path).install(tree_of({"a": b""}))
    assert os.listdir(tmp_path) == [journal.FILE]


def test_ctrl_c_among_the_renames_leaves_the_old_tree(tmp_path, monkeypatch):
    prefix(tmp_path).install(tree_of(old := {"bin/app": b"1", "lib/libapp.so": b"1"}))
    real, numbers = os.replace, itertools.count()

    def replace(source, target):
        real(source, target)
        if not next(numbers):
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", replace)
    with contextlib.suppress(KeyboardInterrupt):
        prefix(tmp_path).install(tree_of(dict.fromkeys([*old, "new/file"], b"2")))
    assert content(tmp_path) == old and not (tmp_path / "new").exists()
