"""The URLs of shared caches and remote executors."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from bzconf.base.errors import Malformed

EXECUTOR_SCHEMES = ("grpc", "grpcs")
CACHE_SCHEMES = ("http", "https", *EXECUTOR_SCHEMES, "gs", "s3")


class Remote(NamedTuple):
    """`url` is in Bazel's spelling, without the `user:password` that `credential` holds."""

    url: str
    scheme: str
    host: str
    credential: str | None


def checked(text: str, schemes: tuple[str, ...]) -> str:
    """`text`, if it is a URL that Bazel can use. No error repeats it: it may hold a password."""
    try:
        parts = urlsplit(text)
        sound = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.path or any(mark in text for mark in " ?#"):
        raise Malformed(
            "this is not a URL that Bazel can use.",
            f"write SCHEME://HOST[:PORT][/PATH], where SCHEME is {', '.join(schemes)}. "
            "Percent-encode any signs in a password.",
        )
    return text


def parse(text: str) -> Remote:
    parts = urlsplit(text)
    user_info, _, address = parts.netloc.rpartition("@")
    url = {
        "gs": f"https://storage.googleapis.com/{address}{parts.path}",
        "s3": f"https://{address}.s3.amazonaws.com{parts.path}",
    }.get(parts.scheme, f"{parts.scheme}://{address}{parts.path}").rstrip("/")
    credential = unquote(user_info if ":" in user_info else f"{user_info}:") if user_info else None
    return Remote(url, parts.scheme, urlsplit(url).hostname or "", credential)
