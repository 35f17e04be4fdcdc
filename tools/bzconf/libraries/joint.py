"""Proves many libraries in one program, where each has already passed a proof of its own."""

import re
from collections.abc import Sequence

from bzconf.libraries.resolve import Prove
from bzconf.toolchain import sources
from bzconf.toolchain.program import Program, Verdict

_SOURCE = "check.cc"


def prove(prove_all: Prove, programs: Sequence[Program]) -> list[Verdict]:
    """If a joint program fails, each of its parts is proved alone, and that is the verdict.

    Their own proofs have shown whether the C++ standard matters, so one standard will do here.
    """
    groups: dict[object, list[int]] = {}
    for index, program in enumerate(programs):
        # One library's flags, such as -fPIC, must not make up for another's lack of them.
        alike = (program.config, program.passed_copts, program.link, program.runs)
        can_join = program.sources == [_SOURCE] and not program.as_module
        groups.setdefault(alike if can_join else index, []).append(index)
    joined = [
        _joined([programs[index] for index in group])._replace(asks_of_language=False)
        for group in groups.values()
    ]
    verdicts, doubtful = dict[int, Verdict](), list[int]()
    for group, verdict in zip(groups.values(), prove_all(joined), strict=True):
        verdicts |= dict.fromkeys(group, verdict)
        doubtful += [] if verdict.ok else group
    if doubtful:
        verdicts |= zip(doubtful, prove_all([programs[index] for index in doubtful]), strict=True)
    return [verdicts[index] for index in range(len(programs))]


def _joined(programs: Sequence[Program]) -> Program:
    if len(programs) == 1:
        return programs[0]
    text, calls, whole = "", [], programs[0]._replace(copts=(), linkopts=(), pinned=())
    for index, part in enumerate(programs):
        own = part.files[f"{_SOURCE}.h"]
        calls.append(f"part{index}()" if "int main()" in own else f"part{index}(n, words)")
        text += re.sub(r"\bint main\(", f"int part{index}(", own).replace(
            "bzconf_use", f"use{index}"
        )
        whole = whole._replace(
            files={**whole.files, **part.files},
            links={**whole.links, **part.links},
            includes=tuple(dict.fromkeys([*whole.includes, *part.includes])),
            header_dirs=tuple(dict.fromkeys([*whole.header_dirs, *part.header_dirs])),
            pinned=(*whole.pinned, *part.pinned),
            copts=(*whole.copts, *part.copts),
            linkopts=(*whole.linkopts, *part.linkopts),
            depends_on=tuple(dict.fromkeys([*whole.depends_on, *part.depends_on])),
        )
    text += f"int main(int n, char** words) {{ return {' || '.join(calls)}; }}\n"
    return whole._replace(files={**whole.files, **sources.quiet(_SOURCE, text)})
