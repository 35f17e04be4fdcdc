"""Builds targets for shipping, and describes them in a JSON file. shipping/targets.py reads it."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")

_LOCAL = ".bzconf/"  # The packages that stand for this machine's libraries.
_EDGES = ["deps", "roots"]  # Not `implementation_deps`, whose headers users never see.
_LINKING_RULES = ["cc_binary", "cc_shared_library"]

# ar's scripts cannot quote a name, so each archive gets a number.
_MERGE = """
set -e
ar=$1 output=$2
shift 2
parts=$(mktemp -d "$output.XXXXXX")
echo "create merged.a" > "$parts/script"
number=0
for archive; do
  number=$((number + 1))
  ln -s "$PWD/$archive" "$parts/$number.a"
  echo "addlib $number.a" >> "$parts/script"
done
echo save >> "$parts/script"
[ -e "$PWD/$ar" ] && ar=$PWD/$ar
(cd "$parts" && "$ar" -M < script && "$ar" -sD merged.a)
mv "$parts/merged.a" "$output"
rm -r "$parts"
"""

_InterfaceInfo = provider(
    "What CcInfo does not say of a target, and of those below it.",
    fields = {
        "below": "The CcInfo of each direct dependency.",
        "dynamic_deps": "The files of its `dynamic_deps`.",
        "is_linked": "Whether it is a program or a shared library.",
        "machine_packages": "Those of this machine's libraries whose headers its users see.",
        "private_headers": "Headers that its users do not include by these paths.",
    },
)

def _targets(ctx, names):
    edges = [getattr(ctx.rule.attr, name, []) for name in names]
    return [dep for edge in edges if type(edge) == "list" for dep in edge if type(dep) == "Target"]

def _private_headers(target):
    if CcInfo not in target:
        return []
    context = target[CcInfo].compilation_context
    public = context.direct_public_headers
    private = [file for file in context.direct_private_headers if file not in public]

    # Under `strip_include_prefix`, a header is listed both as a link and as its original.
    originals = [file for file in public if "/_virtual_includes/" not in file.path]
    return private + (originals if len(originals) < len(public) else [])

def _interface_impl(target, ctx):
    deps = _targets(ctx, _EDGES)
    below = [dep[_InterfaceInfo] for dep in deps if _InterfaceInfo in dep]
    own = [target.label.package] if target.label.package.startswith(_LOCAL) else []
    return [_InterfaceInfo(
        below = [dep[CcInfo] for dep in deps if CcInfo in dep],
        dynamic_deps = [file for dep in _targets(ctx, ["dynamic_deps"]) for file in dep[DefaultInfo].files.to_list()],
        is_linked = ctx.rule.kind in _LINKING_RULES,
        machine_packages = depset(own, transitive = [one.machine_packages for one in below], order = "topological"),
        private_headers = depset(_private_headers(target), transitive = [one.private_headers for one in below]),
    )]

_interface = aspect(implementation = _interface_impl, attr_aspects = _EDGES)

def _is_machines(file):
    return file.short_path.startswith(_LOCAL)

def _path_in_repository(file):
    return file.short_path.split("/", 2)[2] if file.short_path.startswith("../") else file.short_path

def _headers(cc_info, interface, built):
    context = cc_info.compilation_context
    private = {file: None for file in interface.private_headers.to_list()}
    headers = [file for file in context.headers.to_list() if not _is_machines(file)]
    built.extend(headers)
    folders = [context.includes, context.system_includes, getattr(context, "external_includes", depset())]
    return {
        "defines": context.defines.to_list(),
        "headers": [[file.path, _path_in_repository(file), file not in private] for file in headers],
        "include_folders": depset(transitive = folders).to_list(),
        "public_packages": interface.machine_packages.to_list(),
    }

def _merged(ctx, name, archives, built):
    if not archives:
        return None
    toolchain = find_cc_toolchain(ctx)
    output = ctx.actions.declare_file(name)
    ctx.actions.run_shell(
        command = _MERGE,
        arguments = [ctx.actions.args().add(toolchain.ar_executable).add(output).add_all(archives)],
        inputs = archives,
        tools = toolchain.all_files,
        outputs = [output],
        use_default_shell_env = True,
        mnemonic = "MergeArchives",
    )
    built.append(output)
    return output.path

def _code(ctx, index, cc_info, built):
    """All the code of a library and of those below it, and what else its users must link."""
    archives, whole_archives, shared, links = [], [], [], []
    for linker_input in cc_info.linking_context.linker_inputs.to_list():
        is_machines = linker_input.owner.package.startswith(_LOCAL)
        for library in linker_input.libraries:
            archive = library.pic_static_library or library.static_library
            if archive and not (is_machines and archive.is_source):
                (whole_archives if library.alwayslink else archives).append(archive)
            elif library.dynamic_library and not is_machines:
                shared.append(library.resolved_symlink_dynamic_library or library.dynamic_library)
        built.extend([] if is_machines else linker_input.additional_inputs)
        links.append({
            "files": [[file.path, _path_in_repository(file)] for file in linker_input.additional_inputs],
            "flags": linker_input.user_link_flags,
            "package": linker_input.owner.package if is_machines else None,
        })
    built.extend(shared)
    return {
        "archive": _merged(ctx, "%d.a" % index, depset(archives).to_list(), built),
        "links": links,
        "shared_libraries": [file.path for file in shared],
        "whole_archive": _merged(ctx, "%d.whole.a" % index, depset(whole_archives).to_list(), built),
    }

def _runfiles(ctx, info, built):
    """Each file by its name below NAME.runfiles. An empty file has no path."""
    runfiles = info.default_runfiles
    if not runfiles:
        return {}
    main = ctx.workspace_name + "/"
    files = {main + file.short_path: file for file in runfiles.files.to_list() if not _is_machines(file)}
    files.update({main + link.path: link.target_file for link in runfiles.symlinks.to_list()})
    files.update({link.path: link.target_file for link in runfiles.root_symlinks.to_list()})
    mapping = getattr(info.files_to_run, "repo_mapping_manifest", None)
    if mapping:
        files["_repo_mapping"] = mapping
    built.extend(files.values())
    empty = {main + name: None for name in runfiles.empty_filenames.to_list()}
    return empty | {name: file.path for name, file in files.items()}

def _described(ctx, index, target, built):
    info = target[DefaultInfo]
    interface = target[_InterfaceInfo] if _InterfaceInfo in target else None
    said = {
        "name": target.label.name,
        "package": target.label.package,
        "repository": target.label.workspace_root,
        "runfiles": _runfiles(ctx, info, built),
    }
    if interface and not interface.is_linked and CcInfo in target:
        library = _headers(target[CcInfo], interface, built) | _code(ctx, index, target[CcInfo], built)
        return said | {"library": library}

    files = info.files.to_list()
    program = info.files_to_run.executable if interface and info.files_to_run else None
    if interface and interface.is_linked and files and ".so" in files[0].basename:
        program = None
        if files[0].basename.startswith("lib"):
            files = files[:1]
            built.extend(interface.dynamic_deps)
            said["library"] = _headers(cc_common.merge_cc_infos(cc_infos = interface.below), interface, built)
            said["library"]["shared_libraries"] = [file.path for file in interface.dynamic_deps]

    # Bazel gives a rule with one file, such as a filegroup, that file as its executable.
    is_program = program and (interface.is_linked or info.files_to_run.runfiles_manifest)
    files = [program] if is_program else files
    built.extend(files)
    return said | {"files": [[file.path, _path_in_repository(file)] for file in files], "is_program": bool(is_program)}

def _shipment_impl(ctx):
    built = []
    cpp = ctx.fragments.cpp
    said = {
        "copts": cpp.copts + cpp.cxxopts,
        "linkopts": cpp.linkopts,
        "strip": find_cc_toolchain(ctx).strip_executable,
        "targets": [_described(ctx, index, target, built) for index, target in enumerate(ctx.attr.targets)],
    }

    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    description = ctx.actions.declare_file("shipment.json")
    ctx.actions.write(description, ctx.actions.args().set_param_file_format("multiline").add(json.encode(said)))

    # Bazel builds a group whose name starts with `_`, and does not report each of its files.
    return [DefaultInfo(files = depset([description])), OutputGroupInfo(_shipped = depset(built))]

shipment = rule(
    implementation = _shipment_impl,
    attrs = {
        "targets": attr.label_list(allow_files = True, aspects = [_interface]),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
