"""The Android NDK and SDK, as TensorFlow's WORKSPACE wants them described."""

import os
import re
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.upstream.script import Draft, option

OPTIONS = (
    option(
        "android",
        "bool",
        "Configure Android builds.",
        "TF_SET_ANDROID_WORKSPACE",
        default=False,
        question="Configure Android builds?",
    ),
    option(
        "android-ndk-home",
        "path",
        "The NDK.",
        "ANDROID_NDK_HOME",
        when="android",
        question="Android NDK",
    ),
    option(
        "android-ndk-api-level",
        "int",
        "The oldest API level.",
        "ANDROID_NDK_API_LEVEL",
        default=21,
        bounds=(1, 999),
    ),
    option(
        "android-sdk-home",
        "path",
        "The SDK.",
        "ANDROID_SDK_HOME",
        when="android",
        question="Android SDK",
    ),
    option(
        "android-api-level",
        "string",
        "The SDK's API level.",
        "ANDROID_API_LEVEL",
        "ANDROID_SDK_API_LEVEL",
        default_help="the newest installed",
    ),
    option(
        "android-build-tools-version",
        "string",
        "The SDK's build tools.",
        "ANDROID_BUILD_TOOLS_VERSION",
        default_help="the newest installed",
    ),
)


def add(draft: Draft) -> None:
    if not draft.value("android"):
        return
    usual = os.path.join(
        draft.env.get("HOME", "/"), "library" * (draft.machine.os == "macos"), "Android/Sdk"
    )
    ndk = _home(draft, "android-ndk-home", f"{usual}/ndk-bundle", "source.properties")
    sdk = _home(draft, "android-sdk-home", usual, "platforms", "build-tools")
    revision = re.search(
        r"Pkg\.Revision *= *(\d+)", read_system_file(Path(ndk, "source.properties"))
    )
    if not revision:
        raise Impossible(
            f"{ndk}/source.properties states no revision.",
            "reinstall the NDK.",
            option="android-ndk-home",
        )
    variables = {
        "NDK_HOME": ndk,
        "NDK_VERSION": revision[1],
        "NDK_API_LEVEL": draft.value("android-ndk-api-level"),
        "SDK_HOME": sdk,
        "SDK_API_LEVEL": _installed(draft, "android-api-level", Path(sdk, "platforms")),
        "BUILD_TOOLS_VERSION": _installed(
            draft, "android-build-tools-version", Path(sdk, "build-tools")
        ),
    }
    flags = (f"--action_env=ANDROID_{name}={value}" for name, value in variables.items())
    draft.add("android", "The Android NDK and SDK.", *flags)


def _home(draft: Draft, name: str, usual: str, *needed: str) -> str:
    path = draft.path(name, *needed) or usual
    if not all(os.path.exists(os.path.join(path, entry)) for entry in needed):
        raise Impossible(
            f"{path} has no {needed[0]}.", f"give its folder with {draft.how(name)}.", option=name
        )
    draft.settle(name, path)
    return path


def _installed(draft: Draft, name: str, folder: Path) -> str:
    present = [path.name.removeprefix("android-") for path in folder.glob("[!.]*")]
    present.sort(key=lambda version: Version.find(version) or ())
    wanted = draft.text(name) or "".join(present[-1:])
    if wanted not in present:
        raise Impossible(
            f"{folder} has no {wanted or 'version'}{draft.source_note(name)}.",
            f"install it{', or choose from ' * bool(present)}{', '.join(present)}.",
            option=name,
        )
    draft.settle(name, wanted)
    return wanted
