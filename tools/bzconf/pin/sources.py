"""Where a bzconf comes from, as pip would be told."""

import json
import os
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import bzconf
from bzconf.base.errors import Malformed, redact

HOW = "run `bzconf pin git+URL` with a URL that all can reach, or `bzconf pin --vendor`."


def of_this_bzconf() -> str | None:
    """What this bzconf was installed from, or the checkout that it runs in."""
    top = Path(bzconf.__file__).resolve().parents[1]
    for installed in metadata.distributions(name="bzconf", path=[str(top)]):
        said = json.loads(installed.read_text("direct_url.json") or "{}")
        below = f"#subdirectory={said['subdirectory']}" if "subdirectory" in said else ""
        if vcs := said.get("vcs_info"):
            return f"{vcs['vcs']}+{said['url']}@{vcs['commit_id']}{below}"
        if said:
            return f"{said['url']}{below}"
    is_checkout = top.name == "tools" and top.with_name("pyproject.toml").is_file()
    return top.parent.as_uri() if is_checkout else None


def is_local(source: str) -> bool:
    url = urlsplit(source)
    return url.scheme.endswith("file") or url.hostname in ("localhost", "127.0.0.1", "::1")


def requirement(source: str, extra: str = "") -> str:
    """`source` is a path, a URL, or bzconf's name with a version or a URL."""
    name = f"bzconf[{extra}]" if extra else "bzconf"
    named = re.fullmatch(r"(?i)bzconf(?:\[.*?\])?\s*([@=<>~!].*)?", source)
    if os.path.exists(path := os.path.expanduser(source)):
        return f"{name} @ {Path(path).resolve().as_uri()}"
    if named:
        return f"{name} {named[1] or ''}"
    if re.match(r"[\w+]+://", source):
        return f"{name} @ {source}"
    raise Malformed(
        f"{redact(source)!r} is no file, no folder and no URL.",
        "write it as pip takes it, such as git+https://HOST/PATH or git+ssh://git@HOST/PATH.",
    )


def for_pip(source: str) -> str:
    return os.path.abspath(path) if os.path.exists(path := os.path.expanduser(source)) else source


def without_credentials(text: str) -> str:
    """Each person's git and pip know their own. Over ssh, the name is that of the service."""
    text = re.sub(r"(ssh://[^\s/:@]+):[^\s/]*@", r"\1@", text)
    return re.sub(r"(https?://)[^\s/]*@", r"\1", text)
