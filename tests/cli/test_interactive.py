"""The questions, through a real terminal."""

import pexpect

from devenv.workspace import BZCONF
from machines import nvidia_smi


def start(ws, *arguments, **env):
    argv = [*BZCONF, *map(str, arguments)]
    return pexpect.spawn(
        argv[0],
        argv[1:],
        cwd=ws.root,
        env=ws.env | env,
        encoding="utf-8",
        timeout=120,
        dimensions=(24, 80),
    )


def answer(child, prompt, reply=""):
    """Returns what was shown before the prompt."""
    child.expect_exact(prompt)
    shown = " ".join(child.before.split())
    child.expect_exact("]: ")
    child.sendline(reply)
    return shown


def finish(child):
    shown = child.read()
    child.close()
    return child.exitstatus, shown


def test_a_wrong_answer_gets_its_reason_and_only_typed_answers_are_saved(ws, cuda_13):
    nvidia_smi(ws, "8.6")
    ws.write(
        {
            "bzconf.yaml": "options: {level: {type: int, when: logging}, logging: {}, hidden: {prompt: no}}"
        }
    )
    ws.offer("none")
    child = start(ws, "--cuda-path", cuda_13, "--cuda-compiler=nvcc")
    assert "Test GPU, compute capability 8.6" in answer(
        child, "Compiler [/usr/bin/gcc", "/bin/true"
    )
    assert "is not gcc" in answer(child, "Compiler [")
    answer(child, "CPU level [", "avx")
    explanation = answer(child, "Compute capabilities [8.6", "8,6")
    assert all(
        words in explanation
        for words in ("x.y", "compute_xy", "sm_xy", "build time", "binary size")
    )
    assert "write 8.6" in answer(child, "Compute capabilities [", "7.0")
    assert "It supports 7.5 to 12.1" in answer(child, "Compute capabilities [", "sm_80")
    answer(child, "logging? [y/N", "y")
    answer(child, "level [0", "3")
    code, shown = finish(child)
    assert code == 0 and "Wrote" in shown and shown.rstrip().endswith("bazel build //...")
    saved = ws.read(".bzconf/answers.yaml")
    assert "cpu: avx" in saved and "sm_80" in saved and "level: '3'" in saved and "cc:" not in saved


def test_earlier_answers_are_the_defaults_and_ctrl_c_changes_nothing(cpu_ws):
    cpu_ws.bzconf("--cpu=baseline", "--cc=gcc-11")
    before = cpu_ws.read(".bzconf/bazelrc"), cpu_ws.read(".bzconf/answers.yaml")
    child = start(cpu_ws)
    answer(child, "Compiler [gcc-11", "gcc")
    child.expect_exact("CPU level [baseline]: ")
    child.sendintr()
    code, shown = finish(child)
    assert code == 130 and "Traceback" not in shown
    assert (cpu_ws.read(".bzconf/bazelrc"), cpu_ws.read(".bzconf/answers.yaml")) == before


def test_a_saved_answer_that_no_longer_works_is_asked_again(cpu_ws):
    cpu_ws.bzconf("--cc", path := cpu_ws.script("mine", 'exec gcc "$@"'))
    path.unlink()
    child = start(cpu_ws)
    assert "was not found" in answer(child, "Compiler [", "auto")
    answer(child, "CPU level [")
    assert finish(child)[0] == 0


def test_ci_and_no_input_never_ask_and_no_color_holds(cpu_ws):
    assert finish(start(cpu_ws, CI="true"))[0] == finish(start(cpu_ws, "--no-input"))[0] == 0
    assert "\x1b[" in finish(start(cpu_ws, "--cpu=x"))[1]
    assert "\x1b[" not in finish(start(cpu_ws, "--cpu=x", NO_COLOR="1"))[1]


def test_tensorflows_questions_are_asked_and_checked(ws):
    child = start(
        ws, "tensorflow", TF_NEED_ROCM="0", CC_OPT_FLAGS="-O2", TF_SET_ANDROID_WORKSPACE="0"
    )
    answer(child, "Python [")
    answer(child, "Build with CUDA? [y/N", "y")
    answer(child, "CUDA release", "13.0.0")
    answer(child, "Compute capabilities [", "7.0")
    assert "CUDA 13.0.0 cannot" in answer(child, "Compute capabilities [", "86")
    answer(child, "Compile CUDA with clang? [Y/n", "n")
    assert finish(child)[0] == 0
    assert "CAPABILITIES=compute_86" in ws.read(".tf_configure.bazelrc")
