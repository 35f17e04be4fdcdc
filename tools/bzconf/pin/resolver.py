"""Has uv settle a bzconf and its libraries, for every system and every Python that it supports."""

import ast
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible, Malformed
from bzconf.pin import libraries, sources

_SECONDS = 1800
_HEADER = (
    "# Written by `bzconf pin`. Commit it: everybody then gets this bzconf and these libraries.\n"
    "version = 1\n"
)


class Resolver:
    """`scratch` is an empty folder, where no project's settings reach uv."""

    def __init__(self, env: Mapping[str, str], scratch: Path) -> None:
        self._env, self._scratch = env, scratch
        self._uv = shutil.which("uv", path=env.get("PATH")) or str(
            libraries.folder("uv", ["uv>=0.8,<1"]) / "bin" / "uv"
        )
        self._options = [f"--python={sys.executable}", *_index_options(env, scratch)]

    def wheel(self, source: str) -> Path:
        sources.requirement(source)  # It refuses what is no source at all.
        folder = self._scratch / "wheel"
        pip = ["pip", "wheel", "--no-deps", f"--wheel-dir={folder}", sources.for_pip(source)]
        self._run(source, "tool", "run", *self._options, *pip)
        for wheel in folder.glob("bzconf-*.whl"):
            return wheel
        raise Malformed(f"{source} is another package than bzconf.", "name a source of bzconf.")

    def pin(self, source: str, *, is_vendored: bool = False) -> str:
        """The text of the pin. A vendored `source` is a wheel that will lie beside the pin."""
        core = self._entries(source, "")
        own = sources.without_credentials(core.pop("bzconf"))
        if is_vendored:
            own = re.sub(r"bzconf @ \S+", lambda _: f"./{Path(source).name}", own)
        elif "--hash=" not in own and not re.search(r"@[0-9a-f]{40}\b", own):
            raise Malformed(
                f"{source} has no commit and no hash to pin.",
                "pass --vendor, or name a git repository as git+URL.",
            )
        elif "?" in own:
            raise Malformed(
                "the source's URL has a query, which may hold a credential.",
                "name it without one, or pass --vendor.",
            )
        sections = {"bzconf": [own], "libraries": list(core.values())}
        for extra in libraries.EXTRAS:
            found = self._entries(source, extra)
            sections[extra] = [found[name] for name in found if name not in (*core, "bzconf")]
        text = "".join(f"\n[{name}]\n{''.join(lines)}" for name, lines in sections.items() if lines)
        return _HEADER + sources.without_credentials(text)

    def _entries(self, source: str, extra: str) -> dict[str, str]:
        """The lines of each package, by its name. It may have another version for each Python."""
        wanted, settled = self._scratch / "wanted.in", self._scratch / f"settled-{extra}.txt"
        wanted.write_text(sources.requirement(source, extra), encoding="utf-8")
        how = ["--universal", "--python-version=3.10", "--generate-hashes"]
        plainly = ["--no-header", "--no-annotate", f"--output-file={settled}"]
        self._run(source, "pip", "compile", *self._options, *how, *plainly, str(wanted))
        entries: dict[str, str] = {}
        text = settled.read_text(encoding="utf-8")
        for match in re.finditer(r"(?m)^(\w[\w.-]*).*\n( .*\n)*", text):
            entries[match[1]] = entries.get(match[1], "") + match[0]
        return entries

    def _run(self, source: str, *arguments: str) -> None:
        argv = [self._uv, "--quiet", *arguments]
        result = process.run(argv, timeout=_SECONDS, env=self._env, cwd=self._scratch)
        if not result.ok:
            raise Impossible(
                f"bzconf and its libraries cannot be taken from {source}.",
                "check the source, your access to it, and that pip can reach its index.",
                details=[line.strip() for line in result.stderr.splitlines() if line.strip()][-6:],
            )


def _index_options(env: Mapping[str, str], scratch: Path) -> list[str]:
    """uv does not read pip's settings, where most people keep their mirror."""
    said = process.run([sys.executable, "-m", "pip", "config", "list"], env=env, cwd=scratch).stdout
    settings = {}
    for scope in ("global", "install", ":env:"):
        for name, value in re.findall(rf"(?m)^{scope}\.([\w-]+)=(.*)", said):
            settings[name] = str(ast.literal_eval(value))
    options = [f"--find-links={place}" for place in settings.get("find-links", "").split()]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    elif "index-url" in settings and "UV_DEFAULT_INDEX" not in env:
        options.append(f"--default-index={settings['index-url']}")
    return options
