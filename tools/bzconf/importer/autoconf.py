"""Runs upstream's `configure`, and finds the test behind each line of its header."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.textfile import read_system_file
from bzconf.importer import autoconf_log, entries, templates, trees
from bzconf.importer.autoconf_log import Log, Program, Step
from bzconf.importer.c_text import Pruner
from bzconf.importer.entries import Command, Headers
from bzconf.importer.findings import Entry, Filled, Findings, Test
from bzconf.importer.templates import Template
from bzconf.importer.trees import Number, Tree, choose
from bzconf.workspace.project.checks import autoconf_name

NAME = "configure"
_WATCH = Path(__file__).parent / "static/watch.sh"
_COMMENTED = re.compile(r"/\*((?:[^*]|\*(?!/))*)\*/\n(?:#if.*\n)?#[ \t]*undef[ \t]+(\w+)")
_Q = r"[`'\"]([^`'\"]+)['\"]"
# Autoheader's own comments. Each comes with its kind of check, and its title in the log.
_STOCK = (
    (r"you have the <(\S+)> header file", "header", "for {}"),
    (rf"you have the {_Q} function\.", "function", "for {}"),
    (rf"the system has the type {_Q}", "type", "for {}"),
    (rf"{_Q} is a member of {_Q}", "member", "for {}"),
    (rf"The size of {_Q}, as computed", "sizeof", "size of {}"),
    (rf"The normal alignment of {_Q}", "alignof", "alignment of {}"),
    (rf"you have the declaration of {_Q}", "symbol", "whether {} is declared"),
    (r"you have the \S+ library \(-l(\S+)\)", "library", ""),
)
_OF_WIDTH = {"8": "char", "16": "short", "32": "int", "64": "long long"}
_STANDARD = ("float.h", "stdarg.h", "stdlib.h", "string.h")
_STARTS_A_STEP = re.compile(r': checking |\bac_fn_\w+_(check|find)_\w+ "')
_OPENS, _CLOSES = r"(?:^|[;&|({])\s*(?:if|case)\s", r"(?:^|;)\s*(?:fi|esac)\b"
_IF_PASSED = r'\s*if (ac_fn_c_try_|test \S+ = "?x?"?yes)'
_DEFAULT_INCLUDE = r"#if __has_include\(<(.*)>\)\n# ?include <\1>\n#endif\n"
_MOST_PROGRAMS = 4


def is_top(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("configure", "configure.ac", "configure.in"))


def mentions(top: Path, template: Path) -> bool:
    name = template.relative_to(top).as_posix().removesuffix(".in")
    return any(name in read_system_file(top / file) for file in ("configure", "configure.ac"))


def command(
    source: Path, build: Path, paths: Sequence[Path], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """What to run in `build`, and its variables."""
    watch = build / "bzconf-cc"  # configure splits CC at spaces, which bzconf's own path may have.
    watch.write_bytes(_WATCH.read_bytes())
    watch.chmod(0o755)
    script = f"sh {shlex.quote(str(source / 'configure'))}"
    if not (source / "configure").is_file():  # A checkout of git's has only what makes it.
        script = f"autoreconf --install {shlex.quote(str(source))} && {script}"
    variables = {**env, "CC": str(watch), "BZCONF_REAL_CC": env.get("CC") or "cc"}
    return ["sh", "-c", f'{script} "$@"', "sh"], variables


def read(source: Path, build: Path, paths: Mapping[Path, Template], findings: Findings) -> None:
    log = autoconf_log.read(read_system_file(build / "config.log"))
    status = read_system_file(build / "config.status")
    listed = dict(re.findall(r'(?m)^config_(headers|files)="([^"]*)"', status))
    for path, template in paths.items():
        name = path.relative_to(source).as_posix()
        outputs = [
            (kind, entry.partition(":")[0])
            for kind, words in listed.items()
            for entry in words.split()
            if name in (entry.split(":")[1:] or [f"{entry}.in"])
        ]
        if not outputs:
            raise Impossible(
                f"upstream's configure did not fill {template.path}.",
                "name a template of its AC_CONFIG_HEADERS or AC_CONFIG_FILES.",
            )
        kind, output = outputs[0]
        header, syntax = templates.decoded((build / output).read_bytes()), "cmake@"
        found: dict[str, Tree] = {}
        if kind == "headers":
            syntax = "autoconf"
            values = {name: log.defined.get(name) for name in template.names(syntax)}
            script = read_system_file(source / "configure").split("\n")
            found = _Reader(template, log, script, findings).trees()
        else:
            stated = _substitutions(status)  # configure leaves any other name as it is.
            values = {name: stated.get(name, f"@{name}@") for name in template.names(syntax)}
        findings.filled.append(Filled(template, syntax, header, Path(output).name, values, found))


def _substitutions(status: str) -> dict[str, str]:
    """config.status has them as awk's strings."""
    pairs = re.findall(r'(?m)^S\["(\w+)"\]="(.*)"$', status.replace('"\\\n"', ""))
    return {n: re.sub(r"\\(.)", lambda m: m[1].replace("n", "\n"), value) for n, value in pairs}


class _Reader:
    def __init__(self, template: Template, log: Log, script: list[str], findings: Findings) -> None:
        self._log, self._script, self._findings = log, script, findings
        self._names = template.names("autoconf")
        self._comments = {
            n: " ".join(text.split()) for text, n in _COMMENTED.findall(template.text)
        }
        self._headers = {
            name: match[1]
            for name, comment in self._comments.items()
            if (match := re.search(_STOCK[0][0], comment))
        }
        self._steps = {re.sub(r"(\S+) usability", r"for \1", s.title): s for s in log.steps[::-1]}
        self._definitions: dict[str, list[tuple[int, str]]] = {}
        for number, line in enumerate(script, 1):
            if match := re.search(r"#define (\w+) ([^$`\\]*?)(\" >>confdefs\.h)?$", line):
                self._definitions.setdefault(match[1], []).append((number, match[2]))

    def trees(self) -> dict[str, Tree]:
        found = {name: self._stock(name) or self._own(name) for name in self._names}
        return {name: tree for name, tree in found.items() if tree}

    def _command(self, program: Program | None) -> Command:
        """With the macros that turn on a system's extensions."""
        command, defined = (
            (program.command, program.defined) if program else (Command(), self._log.defined)
        )
        wide = [
            n if v == "1" else f"{n}={v}" for n, v in defined.items() if n.startswith("_") and v
        ]
        return command._replace(defines=(*command.defines, *wide))

    def _stock(self, name: str) -> Tree:
        comment = self._comments.get(name, "")
        if name == "WORDS_BIGENDIAN":
            return choose(trees.setting("big_endian"), "1", None)
        if name == "HAVE_ALLOCA":
            headers = Headers((), ("stdlib.h", "alloca.h", "malloc.h"))
            test = Test(entries.entries({"symbol": "alloca"}, self._command(None), headers))
            return choose(self._findings.add(name, test), "1", None)
        if name == "STDC_HEADERS":
            test = Test(entries.entries({}, self._command(None), Headers(_STANDARD)))
            return choose(self._findings.add(name, test), "1", None)
        if stand_in := _stand_in(name, comment):
            test = Test(entries.entries({"type": name}, self._command(None)))
            return choose(self._findings.add(f"has_{name}", test), None, stand_in)
        for pattern, kind, title in _STOCK:
            if match := re.search(pattern, comment):
                subject = ".".join(match.groups()[::-1])
                # Upstream may have copied the words for a test of its own.
                if autoconf_name(subject) in name:
                    return self._of_kind(
                        name, kind, subject, self._steps.get(title.format(subject))
                    )
        return None

    def _of_kind(self, name: str, kind: str, subject: str, step: Step | None) -> Tree:
        if kind == "library":
            step = next((s for s in self._log.steps if s.title.endswith(f" in -l{subject}")), None)
            if not step:
                return None
        program = step.programs[0] if step and step.programs else None
        command = self._command(program)._replace(flags=())
        included = re.findall(r"#\s*include\s*<([^>]+)>", program.text if program else "")
        others = tuple(dict.fromkeys(header for header in included if header != subject))
        if step and kind == "library":
            found = entries.in_library(step.title.split()[1], subject, command)
        elif kind == "header":
            found = entries.entries({}, command, Headers((subject,), others))
        elif kind == "symbol":
            usual = others or ("stdio.h", "stdlib.h", "string.h", "unistd.h")
            found = entries.entries({kind: subject}, command, Headers((), usual))[::-1]
        else:
            headers = Headers((), () if kind == "function" else others)
            found = entries.entries({kind: subject}, command, headers)
        value, is_number = self._log.defined.get(name, "0"), kind in ("sizeof", "alignof")
        answer = (int(value) or False) if is_number and value.isdecimal() else value != "0"
        passes = self._findings.add(name, Test(found, True, answer if program else None))
        failed = "0" if name.startswith(("HAVE_DECL_", "SIZEOF_", "ALIGNOF_")) else None
        return choose(passes, Number(passes.question) if is_number else "1", failed)

    def _own(self, name: str) -> Tree:
        """For a test of upstream's own: the programs of the step that the script defines it in."""
        for line, value in self._definitions.get(name, ()):
            guard = self._guard_of(line)
            step = self._step_around(guard, line)
            if not step or step.has_run or not 0 < len(step.programs) <= _MOST_PROGRAMS:
                continue
            is_defined = self._log.defined.get(name) == value
            if is_defined != step.programs[-1].has_passed or (not is_defined and step.programs[1:]):
                continue
            # Nothing shows which answer would define it, unless the script is of the usual form.
            lines = "\n".join(self._script[guard - 1 : line])
            if not is_defined and (
                not re.match(_IF_PASSED, lines) or re.search(r"\bel(se|if)\b", lines)
            ):
                continue
            holds: Tree = True
            for program in step.programs[::-1]:  # The last one takes the macro's name.
                passes = self._findings.add(
                    name, Test(self._entries(program), True, program.has_passed)
                )
                is_wanted = program.has_passed or not is_defined
                holds = trees.both(holds, passes if is_wanted else trees.opposite(passes))
            return choose(holds, value, None)
        return None

    def _step_around(self, at: int, line: int) -> Step | None:
        """The step whose result decides, at the line `at`, whether the script comes to `line`."""
        above = sorted((s for s in self._log.steps if s.line < line), key=lambda step: -step.line)
        words = set(re.findall(r"\b(?!enable|with)\w+", self._script[at - 1]))  # No option's.
        for step in (step for step in above if step.line <= at):
            lines = self._script[step.line : line]
            end = next((n for n, text in enumerate(lines) if _STARTS_A_STEP.search(text)), None)
            own = "\n".join([self._script[step.line - 1], *lines[:end]])
            results = {"".join(pair) for pair in re.findall(r'(\w+)=|"(ac_cv_\w+)"', own)}
            if end is None:
                results |= {"ac_fn_c_try_compile", "ac_fn_c_try_link"}
            # Further down, only a cached result is sure to be still that step's.
            if any(end is None or "_cv_" in word for word in results & words):
                return step
            if not any("_cv_" in word for word in words):
                break
        return None

    def _guard_of(self, line: int) -> int:
        """The line of the innermost `if` or `case` around this one, or 0."""
        depth, is_in_text = 0, False
        for number in range(line - 1, 0, -1):
            text = self._script[number - 1]
            if "_ACEOF" in text:  # A program's own `if` is not the shell's.
                is_in_text = "<<" not in text
            elif not is_in_text:
                depth += len(re.findall(_CLOSES, text)) - len(re.findall(_OPENS, text))
                if depth < 0:
                    return number
        return 0

    def _entries(self, program: Program) -> list[Entry]:
        command = self._command(program)
        if function := re.search(r"(?m)^char (\w+) \((void)?\);", program.text):
            return entries.entries({"function": function[1]}, command._replace(flags=()))
        defined = {name: value for name, value in program.defined.items() if name[0] != "_"}
        own = [name for name in self._names if re.match("[A-Z]", name)]
        text = Pruner(own, defined, self._headers).pruned(program.text)
        used = [f"{n}={v}" for n, v in defined.items() if re.search(rf"\b{n}\b", text)]
        start = re.match(rf"(?:#include <stddef.h>\n)?(?:{_DEFAULT_INCLUDE})*", text)
        headers = re.findall("include <(.*)>\n", start[0]) if start else []
        return entries.entries(
            {"compiles": text[start.end() if start else 0 :]},
            command._replace(defines=(*command.defines, *used)),
            Headers((), tuple(headers)),
        )


def _stand_in(name: str, comment: str) -> str | None:
    """The type that Autoconf defines `name` as, where the system lacks it."""
    if match := re.match(
        rf"Define (?:to|as) {_Q} if <sys/types.h> (does not|doesn't) define", comment
    ):
        return match[1]
    match = re.fullmatch(r"(u?)int(8|16|32|64)_t", name)
    return f"{'un' * len(match[1])}signed {_OF_WIDTH[match[2]]}" if match else None
