"""A person's keys and a script's lines, through a terminal that is emulated down to its screen."""

import re
import sys

import pexpect
import pyte
import pytest

from devenv.workspace import BZCONF
from gpus import kfd

UP, DOWN, LEFT, ENTER = "\x1b[A", "\x1b[B", "\x1b[D", "\r"
PROJECT = "options: {store: {choices: [ram, disk]}, lanes: {choices: [2, 4]}, data: {type: path}}"


class Screen:
    def __init__(self, ws, *arguments, **env):
        self.screen = pyte.Screen(120, 200)
        self.stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            BZCONF[0],
            [*BZCONF[1:], *map(str, arguments)],
            cwd=ws.root,
            env=ws.env | {"TERM": "xterm"} | env,
            encoding="utf-8",
            dimensions=(200, 120),
        )
        self.row = -1

    @property
    def text(self):
        return " ".join(" ".join(self.screen.display).split())

    def press(self, prompt, keys):
        """Wait for a new line that starts with `prompt`, and type there."""
        while True:
            line = self.screen.display[self.screen.cursor.y]
            if self.screen.cursor.y > self.row and line.startswith(prompt) and "]:" in line:
                break
            try:
                self.stream.feed(self.child.read_nonblocking(4096, 120))
            except (pexpect.EOF, pexpect.TIMEOUT):
                pytest.fail(f"{prompt!r} never came: {self.text}")
        self.row = self.screen.cursor.y
        self.child.send(keys)

    def finish(self):
        self.child.expect(pexpect.EOF, 120)
        self.stream.feed(self.child.before)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def asking(cpu_ws):
    cpu_ws.write({"bzconf.yaml": f"defaults: {{offer: none}}\n{PROJECT}\n", "data/my set/a": ""})
    return cpu_ws


def test_a_person_edits_picks_completes_goes_back_and_reviews(asking):
    asking.append("bzconf.yaml", "requires: {clang: 999}\n")  # So no clang may be suggested.
    screen = Screen(asking)
    screen.press("Compiler", f"gc-11{LEFT * 3}c{ENTER}")
    screen.press("CPU level", f"1{ENTER}")
    screen.press("store", f"<{ENTER}")
    screen.press("CPU level [baseline]", f"avx{ENTER}")
    screen.press("store", f"{DOWN}{DOWN}{UP}{DOWN}{ENTER}")
    screen.press("lanes", f"2{ENTER}")  # A value, and not the second in the list.
    screen.press("data", "da\t")
    screen.child.expect_exact("ta/", 120)
    screen.child.send("\t")
    screen.child.expect_exact("set/", 120)
    screen.child.send(ENTER)
    screen.press("Write this", f"3{ENTER}")
    assert not (asking.root / ".bzconf/bazelrc").exists()
    screen.press("store (ram, disk) [disk]", f"1{ENTER}")
    screen.press("Write this", ENTER)
    assert screen.finish() == 0
    assert "1) /usr/bin/gcc gcc" in screen.text and not re.search(r" \d\) /\S*clang", screen.text)
    saved = asking.read(".bzconf/answers.yaml")
    for line in ("cc: gcc-11", "cpu: avx", "store: ram", "lanes: '2'", "data: data/my set"):
        assert f"  {line}\n" in saved


@pytest.mark.parametrize("newline", ["\r", "\n", "\r\n"])
def test_pasted_lines_answer_one_question_each(asking, newline):
    def pasted(*lines):
        return f"\x1b[200~{newline.join(lines)}\x1b[201~"

    screen = Screen(asking)
    screen.press("Compiler", pasted("gcc-11", "") + ENTER)  # One line is not yet an answer.
    screen.press("CPU level", pasted("avx", "disk", "", "data/my"))
    screen.press("data", f" set{ENTER}")
    screen.press("Write this", ENTER)
    assert screen.finish() == 0
    saved = asking.read(".bzconf/answers.yaml")
    assert "  cc: gcc-11\n  cpu: avx\n" in saved
    assert saved.endswith("options:\n  data: data/my set\n  store: disk\n")


def test_no_at_the_review_writes_nothing(asking):
    screen = Screen(asking, "--cc=gcc", "--cpu=avx", "--lanes=4", "--data=.")
    screen.press("store", ENTER)
    screen.press("Write this", f"n{ENTER}")
    assert screen.finish() == 130 and not (asking.root / ".bzconf/bazelrc").exists()


def test_a_flag_on_a_configured_workspace_changes_that_value_and_ends(asking):
    asking.bzconf("--store=disk")
    screen = Screen(asking, "--cpu=baseline")
    assert screen.finish() == 0 and "]:" not in screen.text
    assert asking.read(".bzconf/answers.yaml").endswith(
        "cpu: baseline\n  cuda: 'false'\noptions:\n  store: disk\n"
    )


@pytest.mark.parametrize("term", ["xterm", "dumb"])
def test_a_script_answers_each_question_with_a_plain_line(asking, term):
    screen = Screen(asking, TERM=term)
    screen.child.send("gcc-11\navx\ndisk\n\n\n")
    assert screen.finish() == 0
    assert ("\x1b" in screen.child.before) == (term == "xterm")
    assert asking.read(".bzconf/answers.yaml").endswith(
        "gcc-11\n  cpu: avx\n  cuda: 'false'\noptions:\n  store: disk\n"
    )


def test_only_what_can_work_is_offered_and_no_hint_names_a_flag(ws, cuda_13):
    kfd(ws, 90010)
    (ws.bin / "hipcc").symlink_to("/usr/bin/hipcc")
    screen = Screen(ws, "--cc=gcc", CUDA_HOME=str(cuda_13))
    screen.press("CPU level", f"avx4{ENTER}")
    screen.press("CPU level", ENTER)
    screen.press("Build CUDA", f"y{ENTER}")
    for reply in ("NVIDIA A100 80GB", "7.0,8.0", "native", "8.0"):
        screen.press("Compute capabilities", reply + ENTER)
    screen.press("Build HIP code, for AMD GPUs? [Y/n]", ENTER)  # No clang compiles CUDA 13.
    screen.press("AMD GPU architectures [gfx90a]", f"gfx1100{ENTER}")
    screen.press("AMD GPU architectures", "\x03")
    assert screen.finish() == 130
    for part in (
        "did you mean avx",
        "its compute capability, 8.0",
        "Fix: drop 7.0: answer 8.0.",
        "device libraries lack",
    ):
        assert part in screen.text
    assert not re.findall(".{,80} --.{,80}", screen.text) and "CUDA compiler" not in screen.text


def test_only_a_terminal_imports_the_prompt_library(asking):
    imports = asking.run(sys.executable, "-X", "importtime", *BZCONF[1:]).stderr
    assert "bzconf.engine" in imports and "prompt_toolkit" not in imports
