"""The wheels that are installed beside the build, and which of them a project requires."""

import csv
import functools
import re
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bzconf.shipping.pyproject import PythonProject

# NVIDIA names a wheel for its library, but for these.
_NVIDIAS_NAMES = {
    "cublaslt": "cublas",
    "cudart": "cuda-runtime",
    "cufftw": "cufft",
    "cupti": "cuda-cupti",
    "cusolvermg": "cusolver",
    "nvinfer": "tensorrt",
    "nvrtc": "cuda-nvrtc",
}


class Provided(NamedTuple):
    """A shared library of an installed wheel."""

    distribution: str
    version: str
    site: Path
    path: str  # Below `site`.

    @property
    def file(self) -> str:
        return str(self.site / self.path)


class OtherWheels:
    def __init__(self, project: PythonProject) -> None:
        self._project = project

    def having(self, library: str) -> list[Provided]:
        return [one for one in self._libraries.get(library, []) if Path(one.file).exists()]

    def requirements_on(self, distribution: str) -> list[Requirement]:
        """The project's own, and those of the wheels that it requires."""
        return self._required.get(distribution, [])

    def required_but_absent(self, library: str) -> Requirement | None:
        """A wheel of NVIDIA's that the project requires for this library, and the build lacks."""
        stem = re.split(r"[._-]", library.removeprefix("lib"))[0].lower()
        name = _NVIDIAS_NAMES.get(stem, stem)
        for requirement in self._project.metadata.dependencies:
            wanted = canonicalize_name(requirement.name)
            is_its_wheel = re.fullmatch(rf"nvidia-{re.escape(name)}(-cu\d+)?", wanted) or (
                name == "tensorrt" and wanted.startswith(name)
            )
            is_in_toolkit = wanted == "cuda-toolkit" and {stem, name, "all"} & requirement.extras
            is_of_toolkit = is_in_toolkit and re.match(r"cu(?!dnn)|nv(rtc|jit)", stem)
            if (is_its_wheel or is_of_toolkit) and _applies(requirement, [""]):
                return None if wanted in self._installed and is_its_wheel else requirement
        return None

    @functools.cached_property
    def _installed(self) -> dict[str, metadata.Distribution]:
        """Of two with one name, Python imports the first."""
        found: dict[str, metadata.Distribution] = {}
        for distribution in metadata.distributions():
            found.setdefault(canonicalize_name(distribution.name or ""), distribution)
        found.pop(canonicalize_name(self._project.name), None)
        return found

    @functools.cached_property
    def _libraries(self) -> dict[str, list[Provided]]:
        found: dict[str, list[Provided]] = {}
        for name, distribution in self._installed.items():
            # `files` would make an object of each of PyTorch's 12,000 files.
            lines = (distribution.read_text("RECORD") or "").splitlines()
            for path, *_ in csv.reader(line for line in lines if ".so" in line):
                if not path.startswith(("../", "/")):
                    site = Path(str(distribution.locate_file("")))
                    one = Provided(name, distribution.version, site, path)
                    found.setdefault(Path(path).name, []).append(one)
        return found

    @functools.cached_property
    def _required(self) -> dict[str, list[Requirement]]:
        own = self._project.metadata
        optional = [one for group in own.optional_dependencies.values() for one in group]
        found: dict[str, list[Requirement]] = {}
        pending = [one for one in (*own.dependencies, *optional) if _applies(one, [""])]
        while pending:
            requirement = pending.pop()
            known = found.setdefault(canonicalize_name(requirement.name), [])
            if requirement not in known:
                known.append(requirement)
                pending += self._required_by(requirement)
        return found

    def _required_by(self, requirement: Requirement) -> Iterator[Requirement]:
        distribution = self._installed.get(canonicalize_name(requirement.name))
        for text in (distribution.requires if distribution else None) or ():
            if _applies(inner := Requirement(text), ["", *requirement.extras]):
                yield inner


def _applies(requirement: Requirement, extras: Iterable[str]) -> bool:
    marker = requirement.marker
    return not marker or any(marker.evaluate({"extra": extra}) for extra in extras)
