"""Declares the targets that every project has, from the rows of its table."""

load("//third_party/bzconf:table.bzl", "DIGEST", "GPU_LANGUAGES", "LIBRARIES", "PRIVATE_FLAGS", "SETTINGS")
load(":flags.bzl", "FLAGS", "answered", "byte_order", "family", "flag", "guard", "label_flag", "sought")

INCOMPATIBLE = ["@platforms//:incompatible"]

def setting(name, conditions):
    """Each condition is a constraint, one of Bazel's own flags, or one of this package's."""
    pairs = [condition.split("=", 1) for condition in conditions if not condition.startswith("@")]
    native.config_setting(
        name = name,
        constraint_values = [condition for condition in conditions if condition.startswith("@")],
        flag_values = {FLAGS + key: value for key, value in pairs if not key.startswith("--")},
        tags = ["manual"],
        values = {key[2:]: value for key, value in pairs if key.startswith("--")},
    )

def public_conditions(name):
    """A setting for a compiler stops where the compiler is not known."""
    asks_family = [condition for condition in SETTINGS[name] if condition.startswith("_family=")]
    return SETTINGS[name] + ["_answered_family=true"] * len(asks_family)

# buildifier: disable=unnamed-macro
def settings():
    for name in SETTINGS:
        setting(name, public_conditions(name))

def _absent(name, what, sought_flag, fix = ""):
    """Declares a target that Bazel skips, with all that needs it, provided that it was sought."""
    sought(name = name + "_sought", fix = fix, flag = sought_flag, tags = ["manual"], what = what)
    setting(name + "_is_settled", [name + "_sought=true"])
    native.filegroup(name = name, tags = ["manual"], target_compatible_with = select({name + "_is_settled": INCOMPATIBLE}))

# buildifier: disable=unnamed-macro
def flags():
    """Declares the private flags. A feature has its own whether or not the project uses it."""
    guard(name = "_compiler", build_setting_default = "", project = DIGEST, scope = "universal")
    for name, default in PRIVATE_FLAGS.items():
        flag(name, default, guard = None if name in ["_project", "_shared_cache"] else ":_compiler")
    family(name = "_family", tags = ["manual"])
    byte_order(name = "_byte_order", tags = ["manual"])
    answered(name = "_answered_family", doubt = ":_family", tags = ["manual"])
    for name, conditions in SETTINGS.items():
        setting("_is_" + name, conditions)
    native.label_flag(name = "_plain_label_flag", build_setting_default = ":_project", tags = ["manual"])
    label_flag("_guard_has_passed", ":_project")  # That has no files.
    _absent("_not_found", "a library of this machine's", ":_compiler")
    for language in GPU_LANGUAGES:
        absent = "_not_found_" + language
        _absent(absent, language.upper(), ":_%s_compiler" % language, "add %s to `uses` in bzconf.yaml, and run bzconf" % language)
        setting("_%s_is_on" % language, ["_%s=true" % language])
        setting("_%s_is_required" % language, ["_%s=true" % language, absent + "_sought=true"])
        for name in LIBRARIES[language] + [language + "_commands"]:
            label_flag("_" + name, absent)
