"""The mirror and the proxies that a user has given conda or mamba. rattler reads pixi's itself."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bzconf.base.errors import Malformed
from bzconf.base.textfile import read_text
from bzconf.environment.lock_file import CHANNEL


class Settings(NamedTuple):
    channel: str  # A URL, or the bare name.
    proxies: Mapping[str, str]  # By scheme.


def read(env: Mapping[str, str]) -> Settings:
    settings: dict[str, Any] = {}
    for path in filter(os.path.isfile, _files(env)):
        settings |= _load(path)
    mirrored = _entries(settings, "mirrored_channels").get(CHANNEL) or [""]
    bases = [
        env.get("CONDA_CHANNEL_ALIAS") or env.get("MAMBA_CHANNEL_ALIAS"),
        _entries(settings, "custom_channels").get(CHANNEL),
        settings.get("channel_alias"),
    ]
    urls = [f"{str(base).rstrip('/')}/{CHANNEL}" if base else "" for base in bases]
    urls.insert(1, mirrored if isinstance(mirrored, str) else str(mirrored[0]))
    proxies = _entries(settings, "proxy_servers")
    return Settings(
        next(filter(None, urls), CHANNEL),
        {scheme: str(proxies[scheme]) for scheme in ("http", "https") if proxies.get(scheme)},
    )


def _files(env: Mapping[str, str]) -> list[str]:
    """A later one has the last word."""
    home = env.get("HOME", "/")
    config = env.get("XDG_CONFIG_HOME") or f"{home}/.config"
    folders = ("/etc/conda", f"{config}/conda", f"{home}/.conda")
    paths = [f"{folder}/{name}" for folder in folders for name in (".condarc", "condarc")]
    return [*paths, f"{home}/.condarc", f"{home}/.mambarc", env.get("CONDARC", "")]


def _load(path: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(os.path.expandvars(read_text(Path(path), path)))
    except yaml.YAMLError:
        raise Malformed(f"{path}, which may name a mirror, is not YAML.", "correct it.") from None
    return settings if isinstance(settings, dict) else {}


def _entries(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    found = settings.get(name)
    return found if isinstance(found, dict) else {}
