"""Whatever has happened to a checkout, a build gives what a fresh one gives, or names bzconf.

One stop has no advice, and is counted apart: a bare Bazel that meets a new name before bzconf has
seen the edit. WALK_STEPS and WALK_SEED ask for a longer walk, or another.
"""

import collections
import os
import random
import shutil

from team import Team, Version

STEPS, SEED = int(os.environ.get("WALK_STEPS", "16")), int(os.environ.get("WALK_SEED", "1"))


class Walk:
    def __init__(self, team, fresh, dice):
        self.team, self.fresh, self.dice = team, fresh, dice
        self.compiler, self.library = "12", 1
        self.has_unseen_edit = False
        self.known = {}

    def any_version(self):
        pick = self.dice.choice
        greet = pick(["", "optional", "required"])
        return Version(pick([True, False]), pick([True, False]), greet, pick(["One.", "Two."]))

    def pull(self):
        self.team.push(self.any_version())
        self._check_out("main")
        self.team.git("pull", "--quiet")

    def switch_branch(self):
        commit = self.dice.choice(self.team.git("rev-list", "main").split())
        self._check_out("-B", "other", commit)

    def _check_out(self, *arguments):
        """An edit that was not committed is dropped, with the files that it generated."""
        self.team.git("checkout", "--quiet", "--force", *arguments)
        self.team.git("clean", "--quiet", "--force", "third_party")
        self.has_unseen_edit = False

    def edit(self):
        self.team.ws.write(self.any_version().files())
        self.has_unseen_edit = True

    def change_library(self):
        self.library = self.dice.choice([n for n in (0, 1, 2) if n != self.library])
        self.team.install_library(self.library)

    def swap_compiler(self):
        self.compiler = "11" if self.compiler == "12" else "12"
        self.team.install_compiler(self.compiler)

    def configure(self):
        if self.team.ws.bzconf(code=None).returncode == 0:
            self.has_unseen_edit = False

    def build_with_hook(self):
        done = self.team.ws.bazel("run", "//:report", code=None)
        if done.returncode == 0:
            self.has_unseen_edit = False
            assert done.stdout == self.fresh_result()
            return "built"
        assert "bzconf stopped" in done.stderr, done.stderr
        assert self.fresh_result() is None, done.stderr
        return "stopped"

    def build_bare(self):
        done = self.team.ws.bare_bazel("run", "//:report", code=None)
        if done.returncode == 0:
            assert done.stdout == self.fresh_result()
            return "built"
        if "run bzconf" in done.stderr:
            return "stopped"
        assert self.has_unseen_edit, done.stderr
        assert "no such target '//third_party/bzconf:have_greet'" in done.stderr
        assert "have_greet" not in self.team.ws.read("third_party/bzconf/BUILD")
        return "stopped at a new name"

    def fresh_result(self):
        """What a new checkout of these files prints, with no cache, or None if it is refused."""
        files = {name: self.team.ws.read(name) for name in Version().files()}
        key = (*files.values(), self.compiler, self.library)
        if key not in self.known:
            self.team.clone(self.fresh)
            self.fresh.write(files)
            shutil.rmtree(self.fresh.folder / "cache", ignore_errors=True)
            is_refused = self.fresh.bzconf(code=None).returncode
            self.known[key] = None if is_refused else self.fresh.bazel("run", "//:report").stdout
        return self.known[key]


def test_a_random_walk_never_ends_in_a_wrong_build(with_bazel, tmp_path):
    ws, fresh, dice = with_bazel(), with_bazel("7-workspace"), random.Random(SEED)
    ws.use_bazelisk()
    team = Team(ws, tmp_path, Version())
    team.join(fresh)
    ws.bzconf()
    walk, endings = Walk(team, fresh, dice), collections.Counter()
    changes = [walk.pull, walk.switch_branch, walk.edit, walk.change_library, walk.swap_compiler]
    for number in range(1, STEPS + 1):
        step = dice.choice([*changes, walk.configure])
        step()
        build = walk.build_with_hook if dice.random() < 0.4 else walk.build_bare
        print(number, step.__name__, build.__name__)  # pytest shows this history on a failure.
        endings[build.__name__, build()] += 1
    print(dict(endings))
    assert endings["build_with_hook", "built"] and endings["build_bare", "stopped"]
