"""After any fault the workspace holds the whole old configuration or the whole new one."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from devenv.workspace import BZCONF
from sampling import beyond_ci

# Runs bzconf, and strikes at the Nth time that it writes, renames or removes in the workspace.
SABOTEUR = """
import os, signal, sys
from devenv.isolated import isolate, main
isolate()
fault, left = sys.argv[1], [int(sys.argv[2])]
def strike(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove")) and str(args[0]).startswith(os.getcwd()):
        left[0] -= 1
        if left[0] == -1:
            os.write(2, b"struck\\n")
            if fault == "full":
                raise OSError(28, "No space left on device", args[0])
            os.kill(os.getpid(), getattr(signal, fault))
sys.addaudithook(strike)
sys.exit(main(sys.argv[3:]))
"""
FILES = (".bzconf/bazelrc", ".bzconf/answers.yaml", "out.txt")
PROJECT = {"bzconf.yaml": "uses: []\ntemplates: {t.j2: out.txt}", "t.j2": "{{ cpu.target }}"}


def state(ws):
    (project_rc,) = ws.root.glob(".bzconf/project-*.bazelrc")
    return [*(ws.read(name) for name in FILES), project_rc.read_text()]


@pytest.mark.parametrize("stride", [3, beyond_ci(1)])
@pytest.mark.parametrize("fault", ["SIGKILL", beyond_ci("SIGINT"), "full"])
def test_a_fault_at_each_write_leaves_one_whole_configuration(cpu_ws, fault, stride):
    ws = cpu_ws
    ws.write(PROJECT)
    ws.offer("none")
    ws.bzconf("--cpu=avx")
    new = state(ws)
    ws.bzconf("--cpu=baseline")
    old = state(ws)
    outcomes = []
    for moment in itertools.count(step=stride):
        ws.bzconf("--cpu=baseline")  # In place, so that its stamp is valid when the fault strikes.
        done = ws.run(sys.executable, "-c", SABOTEUR, fault, moment, "--cpu=avx", code=None)
        if "struck" not in done.stderr:
            break
        if fault == "SIGKILL":  # Between two renames, only the next run can finish the set.
            assert all(text in pair for text, *pair in zip(state(ws), old, new, strict=True))
        else:
            assert state(ws) == new if done.returncode == 0 else state(ws) in (old, new)
            assert done.returncode in {"SIGINT": (130,), "full": (0, 1)}[fault]
        committed = state(ws)[0] == new[0]
        left = state(ws)
        is_stale = ws.bzconf("--check", code=None).returncode == 3
        is_up_to_date = "up to date" in ws.bzconf().stdout
        assert state(ws) == new if committed else state(ws) in (old, new)
        assert state(ws) == left or (is_stale and not is_up_to_date)
        assert not (ws.root / ".bzconf/journal").exists()
        assert not list(ws.root.rglob("*.bzconf-new"))
        outcomes.append(state(ws) == new)
    assert len(outcomes) > 8 // stride and set(outcomes) == {False, True}


def test_a_read_only_folder_changes_nothing_and_a_read_only_home_does_not_matter(cpu_ws):
    ws = cpu_ws
    unprivileged = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    ws.write({**PROJECT, "bzconf.yaml": "templates: {t.j2: gen/out.txt}"})
    ws.home.chmod(0o555)
    ws.bzconf("--cpu=baseline", prefix=unprivileged)
    before = ws.read(".bzconf/bazelrc")
    for folder, cause in (("gen", "Permission denied"), (".bzconf", "checkout is read-only")):
        (ws.root / folder).chmod(0o555)
        assert cause in ws.bzconf("--cpu=avx", prefix=unprivileged, code=1).stderr
        assert (ws.read(".bzconf/bazelrc"), ws.read("gen/out.txt")) == (before, "baseline")
        (ws.root / folder).chmod(0o755)
    ws.bzconf("--cpu=avx")


def test_a_full_scratch_disk_is_not_blamed_on_the_compiler(cpu_ws):
    fault = 'case "$*" in *-fsanitize=*) echo "error writing: No space left on device" >&2; exit 1;; esac'
    said = cpu_ws.bzconf("--cc", cpu_ws.script("cc", f'{fault}; exec gcc "$@"'), code=1).stderr
    assert "could not be finished" in said and "No space left on device" in said


def test_a_line_break_in_a_detected_path_never_reaches_the_rc_file(ws):
    said = ws.bzconf(
        "xla", "--backend=cpu", PATH=str(ws.script("a\nb/python3", "").parent) + ":/usr/bin", code=1
    )
    assert "line break" in said.stderr and not (ws.root / "xla_configure.bazelrc").exists()


def test_runs_at_once_take_turns(cpu_ws):
    cpu_ws.write(PROJECT)
    flags = ("--cpu=avx", "--jobs=5", "--copt=-DX")
    runs = [
        subprocess.Popen([*BZCONF, flag], cwd=cpu_ws.root, env=cpu_ws.env, stdin=subprocess.DEVNULL)
        for flag in flags
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert all(
        words in cpu_ws.read(".bzconf/bazelrc") for words in ("CPU avx:", "--jobs=5", "--copt=-DX")
    )
    cpu_ws.bzconf("--check")


def test_compilers_that_hang_flood_or_babble_are_passed_over(cpu_ws):
    cpu_ws.script("gcc-97", "sleep 600")
    cpu_ws.script("gcc-98", "head -c 50000000 /dev/urandom; head -c 5000000 /dev/urandom >&2")
    cpu_ws.script(
        "gcc-99", "printf 'bzconf_version \\377 1\\nTarget: \\376\\n \"a -cc1 ' | tee /dev/stderr"
    )
    cpu_ws.script("bazel", "printf 'bazel \\377'")
    assert cpu_ws.plan()["cc"]["path"] == "/usr/bin/gcc"
    assert "gave no answer" in " ".join(cpu_ws.bzconf("detect").stdout.split())
    cpu_ws.write({"bzconf.yaml": "requires: {gcc: '<12'}"})  # Now every gcc is asked.
    assert cpu_ws.plan()["cc"]["path"] == "/usr/bin/gcc-11"


@pytest.mark.parametrize("damage", [b"", b"\xff\x00junk", b'x\n{"a": 1}', b"[1]"])
def test_a_damaged_cache_is_rebuilt(cpu_ws, damage):
    cpu_ws.bzconf()
    before = cpu_ws.read(".bzconf/bazelrc")
    cpu_ws.write(
        {
            f".bzconf/{name}": damage
            for name in ("cache", "stamp", "last-run.json", "journal", "bazelrc")
        }
    )
    cpu_ws.bzconf()
    assert cpu_ws.read(".bzconf/bazelrc") == before


@pytest.mark.parametrize(
    "text", ["version: 1\nanswers: [", "answers: {cpu: avx}", "version: 1\nanswres: {cpu: x}"]
)
def test_damaged_answers_are_reported_and_kept(cpu_ws, text):
    cpu_ws.write({".bzconf/answers.yaml": text})
    said = cpu_ws.bzconf(code=2).stderr
    assert ".bzconf/answers.yaml:" in said and "--fresh" in said
    assert cpu_ws.read(".bzconf/answers.yaml") == text
    cpu_ws.bzconf("--fresh")


def test_answers_of_a_newer_format_are_refused_untouched(cpu_ws):
    cpu_ws.write({".bzconf/answers.yaml": "version: 2\nlayers: []\n"})
    for flags in ((), ("--fresh",)):
        assert "upgrade bzconf" in cpu_ws.bzconf(*flags, code=1).stderr
    assert cpu_ws.read(".bzconf/answers.yaml") == "version: 2\nlayers: []\n"


def test_a_bazelrc_keeps_its_link_its_mode_its_newlines_and_its_bytes(cpu_ws):
    theirs = b"# caf\xe9\r\nbuild --keep_going"
    cpu_ws.write({"config/rc": theirs})
    (real := cpu_ws.root / "config/rc").chmod(0o640)
    (cpu_ws.root / ".bazelrc").symlink_to("config/rc")
    for _ in range(2):
        cpu_ws.bzconf("--fresh")
    assert (cpu_ws.root / ".bazelrc").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_bytes() == b"try-import %workspace%/.bzconf/bazelrc\r\n" + theirs


def test_no_home_and_the_c_locale_work(cpu_ws):
    del cpu_ws.env["HOME"], cpu_ws.env["LANG"]
    cpu_ws.write({"bzconf.yaml": "options: {name: {type: string, default: é, help: ü}}"})
    cpu_ws.bzconf("--copt=-DX=日", LC_ALL="C")
    assert "-DX=日" in cpu_ws.read(".bzconf/bazelrc")
    assert "name" in cpu_ws.bzconf("--help", LC_ALL="C", PYTHONUTF8="0").stdout


OPTIONS = ["--cc", "--cuda-path", "--copt", "--machine", "--remote-cache"]


@pytest.mark.parametrize("flag", OPTIONS)
@pytest.mark.parametrize(
    ("value", "words"),
    [("a\nb", "line break"), (os.fsdecode(b"\xff"), "not UTF-8"), ("x" * 5000, "4096 characters")],
    ids=["line-break", "not-utf-8", "long"],
)
def test_a_value_that_no_rc_file_can_hold_is_refused(ws, flag, value, words):
    said = ws.bzconf(f"{flag}={value}", "--dry-run", code=2).stderr
    assert words in said and f"(from {flag})" in said and "Fix: " in said


@pytest.mark.parametrize(
    ("flag", "value", "code", "words"),
    [
        ("--cc", "'", 1, "was not found"),
        ("--cc", "/", 1, "is a folder"),
        ("--cuda-path", "'", 1, "does not exist"),
        ("--cuda-path", "/etc", 1, "has no nvcc"),
        ("--copt", "'", 1, "cannot compile with ' (from --copt)"),
        ("--copt", " ", 1, "cannot compile with"),
        ("--machine", "'", 2, "No such file"),
        ("--machine", "/", 2, "Is a directory"),
        ("--remote-cache", "'", 2, "not a URL"),
        ("--remote-cache", "/", 2, "not a URL"),
    ],
)
def test_an_odd_value_gets_its_own_message(cpu_ws, flag, value, code, words):
    said = cpu_ws.bzconf(f"{flag}={value}", "--dry-run", code=code, BZCONF_CC="gcc-12").stderr
    assert words in said and "Fix: " in said


@pytest.mark.parametrize(
    ("limit", "code", "words"), [("-f 1", 1, "could not be finished"), ("-v 20000", 0, "crashed")]
)
def test_a_proof_that_runs_short_is_no_verdict(cpu_ws, limit, code, words):
    cpu_ws.offer("asan")
    compiler = cpu_ws.script(
        "cc",
        f'[ -e {cpu_ws.folder}/short ] && case "$*" in *sanitize=address*) ulimit {limit};; esac\nexec /usr/bin/gcc "$@"',
    )
    (cpu_ws.folder / "short").touch()
    assert words in cpu_ws.bzconf("--cc", compiler, code=code).stderr
    (cpu_ws.folder / "short").unlink()
    assert "asan" in cpu_ws.plan("--cc", compiler)["configs"]


def test_a_limit_on_file_size_leaves_no_lasting_state(cpu_ws):
    done = cpu_ws.bzconf(prefix=("bash", "-c", 'ulimit -f 16; exec "$@"', "bash"), code=1)
    assert "Fix: " in done.stderr and "asan" in cpu_ws.plan()["configs"]


def test_a_compiler_that_gave_no_answer_is_asked_again(cpu_ws):
    cpu_ws.script("cc", f'[ -e {cpu_ws.folder}/short ] && kill -9 $$; exec /usr/bin/clang-14 "$@"')
    (cpu_ws.folder / "short").touch()
    assert cpu_ws.plan()["cc"]["family"] == "gcc"
    (cpu_ws.folder / "short").unlink()
    assert cpu_ws.plan()["cc"]["family"] == "clang"


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_ends_a_hung_compiler_and_removes_its_folder(cpu_ws, number):
    mark, scratch = cpu_ws.folder / "pid", cpu_ws.folder / "scratch"
    scratch.mkdir()
    hang = (
        f'case "$*" in *main.cc*) echo $$ > {mark}.new; mv {mark}.new {mark}; exec sleep 600;; esac'
    )
    compiler = cpu_ws.script("cc", f'{hang}\nexec gcc "$@"')
    with subprocess.Popen(
        [*BZCONF, "--cc", compiler],
        cwd=cpu_ws.root,
        env=cpu_ws.env | {"TMPDIR": str(scratch)},
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # noqa: PLW1509
    ) as child:
        while not mark.exists():
            assert child.poll() is None
            time.sleep(0.05)
        child.send_signal(number)
    assert child.returncode == 130 and not list(scratch.iterdir())
    status = Path(f"/proc/{mark.read_text().strip()}/status")
    assert not status.exists() or "zombie" in status.read_text()


@pytest.mark.parametrize(("redirection", "code"), [(">&-", 0), (">/dev/full", 1), ("2>&-", 0)])
def test_a_closed_or_full_stream_gives_no_traceback(cpu_ws, redirection, code):
    shell = ("sh", "-c", f'exec "$@" {redirection}', "sh")
    for arguments in ([], [], ["explain"], ["--help"]):
        done = cpu_ws.bzconf(*arguments, prefix=shell, code=code)
        assert "Exception" not in done.stderr and ("No space left" in done.stderr) == bool(code)


def test_a_saved_text_comes_back_with_every_sign(cpu_ws):
    cpu_ws.write({"bzconf.yaml": "options: {a: {type: string}}"})
    text = "a\x85b\u2028c\u2029 \ufeff\xa0"
    cpu_ws.bzconf(f"--a={text}")
    assert cpu_ws.plan("--jobs=1")["options"] == {"a": text}
