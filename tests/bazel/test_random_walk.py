"""Whatever has happened to a checkout, a build gives what a fresh one gives, or names bzconf.

WALK_STEPS and WALK_SEED ask for a longer walk, or another.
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

    def edit(self):
        self.team.ws.write(self.any_version().files())

    def change_library(self):
        self.library = self.dice.choice([n for n in (0, 1, 2) if n != self.library])
        self.team.install_library(self.library)

    def swap_compiler(self):
        self.compiler = "11" if self.compiler == "12" else "12"
        self.team.install_compiler(self.compiler)

    def configure(self):
        self.team.ws.bzconf(code=None)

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
    history = []
    for _ in range(STEPS):
        step = dice.choice([*changes, walk.configure])
        step()
        has_hook = dice.random() < 0.4
        history.append((step.__name__, "hook" if has_hook else "bare"))
        bazel = ws.bazel if has_hook else ws.bare_bazel
        done = bazel("run", "//:report", code=None)
        if done.returncode:
            # An edited BUILD file may name a setting that is not generated yet. No guard runs first.
            is_edited = " M BUILD" in team.git("status", "--short")
            is_unknown = is_edited and "no such target '//third_party/bzconf:have_" in done.stderr
            is_told = "run bzconf" in done.stderr or "bzconf stopped" in done.stderr
            assert is_told or is_unknown, f"{history}\n{done.stderr}"
            assert not has_hook or walk.fresh_result() is None, history
        else:
            assert done.stdout == walk.fresh_result(), history
        endings[history[-1][1], "stopped" if done.returncode else "built"] += 1
    print(dict(endings))
    assert endings["hook", "built"] and endings["bare", "stopped"]
