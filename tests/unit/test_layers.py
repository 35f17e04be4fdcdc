"""Holds the layers and the rules of docs/architecture.md. Imports for types count too."""

import ast
import graphlib
import re

import pytest

from devenv.workspace import CHECKOUT

pytestmark = pytest.mark.quick

SOURCE = CHECKOUT / "tools"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for path in SOURCE.glob("bzconf/**/*.py")
}


def imports(module):
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                found.add(name if name in TREES else node.module)
    return found


def own_imports(module):
    return imports(module) & TREES.keys() - {"bzconf"}


def layers():
    """The first column of the page's first table, from the lowest layer up."""
    table = (CHECKOUT / "docs/architecture.md").read_text().partition("| --- |")[2]
    return re.findall(r"(?m)^\| `(\w+)` \|", table.partition("\n\n")[0])


def test_a_layer_imports_only_those_that_the_page_lists_ahead_of_it():
    order = [*layers(), "__main__"]
    modules = TREES.keys() - {"bzconf"}
    assert {module.split(".")[1] for module in modules} == set(order)
    for module in modules:
        allowed = order[: order.index(module.split(".")[1]) + 1]
        assert not {name for name in own_imports(module) if name.split(".")[1] not in allowed}, (
            module
        )


def test_no_modules_import_each_other_in_a_circle():
    order = graphlib.TopologicalSorter({module: own_imports(module) for module in TREES})
    assert len(list(order.static_order())) == len(TREES) > 100


def test_no_feature_imports_another():
    modules = [module for module in TREES if module.startswith("bzconf.features.")]
    assert modules
    for module in modules:
        named = {n.split(".")[2] for n in own_imports(module) if n.startswith("bzconf.features.")}
        assert named <= {module.split(".")[2]}, module


STARTS_A_PROCESS = (
    r"(os|pty)\.(system|popen|exec\w+|\w*spawn\w*|fork\w*|startfile)|.*create_subprocess\w+"
)


def starts_processes(module):
    names = {
        ast.unparse(node) for node in ast.walk(TREES[module]) if isinstance(node, ast.Attribute)
    }
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
    has_library = {name.split(".")[0] for name in imports(module)} & {
        "subprocess",
        "multiprocessing",
    }
    return has_library or any(
        re.fullmatch(STARTS_A_PROCESS + "|.*ProcessPoolExecutor", n) for n in names
    )


def test_only_one_module_starts_processes():
    assert set(filter(starts_processes, TREES)) == {"bzconf.base.process"}


def test_no_feature_reads_anothers_part_or_choice():
    for module in (module for module in TREES if module.startswith("bzconf.features.")):
        named = re.findall(r"\.(?:parts|choices)\['(\w+)'\]", ast.unparse(TREES[module]))
        assert set(named) <= {module.split(".")[2]}, module


def test_the_engine_and_the_gpu_driver_name_no_gpu_language():
    modules = [module for module in TREES if module.startswith(("bzconf.engine", "bzconf.gpu"))]
    assert modules
    for module in modules:
        words = re.findall(r"(?i)\b(?:cuda|nvcc|hip|rocm)\b", ast.unparse(TREES[module]))
        assert not words, module
