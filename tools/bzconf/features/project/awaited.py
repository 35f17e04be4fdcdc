"""The files whose arrival would supply a dependency, or pass a check, that is missing now."""

import os
from collections.abc import Collection, Iterator, Mapping

from bzconf.dependencies import linking, pkg_config
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.selection import Selection
from bzconf.workspace.project.model import Check


def paths(
    selection: Selection,
    needed: Mapping[str, Result],
    checked: Mapping[str, Result],
    on: Collection[str],
) -> Iterator[str]:
    """`on` are the settings that match. Some of the paths may exist already."""
    request = selection.request
    for need in request.project.needs:
        is_sought = not need.program and not searching.turned_off(request, need.name)
        if is_sought and not needed[need.name].dependency and need.when in (None, *on):
            plain_name = "" if need.usage.package or need.usage.libraries else need.own_name
            yield from _for(selection, need.name, need.usage, plain_name)
    for check in request.project.checks:
        is_sought = not check.links or not searching.turned_off(request, check.name)
        if is_sought and checked[check.name].is_missing and check.when in (None, *on):
            yield from _for(selection, check.name if check.links else None, check, "")


def _for(selection: Selection, name: str | None, usage: Check, plain_name: str) -> Iterator[str]:
    search = searching.search_for(selection, name)
    prefixes = search.prefixes() if name else []
    if package := (usage.package or plain_name).partition(" ")[0]:
        places = pkg_config.where(search)
        if isinstance(places, pkg_config.Places):
            yield from (f"{folder}/{package}.pc" for folder in (*places.chosen, *places.system))
    if library := next(iter(usage.libraries), plain_name):
        folders = [str(folder) for prefix in prefixes for folder in search.library_dirs(prefix)]
        for folder in (*folders, *linking.usual_folders(search)):
            yield from (f"{folder}/lib{library}{ending}" for ending in (".so", ".a", ".dylib"))
    folders = [str(folder) for prefix in prefixes for folder in search.include_dirs(prefix)]
    for folder in (*folders, *search.compiler.include_dirs):
        yield from (os.path.join(folder, header) for header in usage.headers[:1])
