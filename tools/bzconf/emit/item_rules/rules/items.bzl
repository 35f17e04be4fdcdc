"""Declares the flags and the settings of the project's options, checks and libraries."""

load("//third_party/bzconf:table.bzl", "ITEMS", "SETTINGS")
load(":answers.bzl", "check", "condition", "doubt", "is_set")
load(":flags.bzl", "FLAGS", "answered", "flag", "label_flag")
load(":targets.bzl", "INCOMPATIBLE", "public_conditions", "setting")

# What a row of ITEMS has, where it does not say.
_USUAL = {
    "asks_compiler": False,  # A check's `when` names a setting that the compiler may settle.
    "bounds": [],
    "build": None,  # The attributes of the rule that answers a check during the build.
    "choices": {},  # The value and the macro of each choice, by its setting.
    "default": "",
    "fallback": None,
    "has_lines": False,  # The option adds `bazelrc` lines.
    "is_program": False,
    "kind": "check",  # Or option, library, or condition: a `when` with not, all or any.
    "libraries": {},  # The dependencies that a check is built with, by their settings.
    "macro": None,
    "operands": [],
    "operator": None,
    "required": False,
    "start": None,  # Which of STARTS a check's text starts with.
    "targets": [],  # A dependency's names in the package deps.
    "title": None,
    "when": None,
}

ROWS = [struct(**(_USUAL | row)) for row in ITEMS]

def _own_conditions(row):
    """Returns each setting of a row, with the condition that it adds to its `when`."""
    if row.choices:
        return {name: "%s=%s" % (row.name, choice[0]) for name, choice in row.choices.items()}
    if row.kind == "condition":
        return {row.name: "_doubt_%s=true" % row.name}
    if row.kind == "option":
        return {row.name: "%s%s=true" % ("" if type(row.default) == "bool" else "_set_", row.name)}
    return {row.name: "%s%s=true" % ("_check_" if row.kind == "library" else "_passes_", row.name)}

def holds(name, if_true, if_false):
    """Returns a select() on a setting that never stops for want of an answer."""
    return select({FLAGS + "_is_" + name: if_true, "//conditions:default": if_false}) if name else if_true

def _above(row, known):
    """Returns the conditions of the settings that a row's own setting implies."""
    found = {}
    for name in row.operands if row.operator == "all" else [row.when]:
        for one in known.get(name, []):
            found[one.split(":")[0] if one.startswith("@") else one] = one  # One of each constraint.
    return found.values()

def doubts_of_settings():
    """Returns the target in the package of flags that has each setting's doubt, if it may have one."""
    doubts = {name: "_family" for name, conditions in SETTINGS.items() if "_family=" + name in conditions}
    return doubts | {name: "_doubt_" + row.name for row in ROWS for name in _own_conditions(row)}

# buildifier: disable=unnamed-macro
def item_settings():
    """A setting has every condition of its `when`, so that it wins over that in a select()."""
    known = {name: public_conditions(name) for name in SETTINGS}
    for row in ROWS:
        for name, own in _own_conditions(row).items():
            known[name] = _above(row, known) + [own, "_answered_%s=true" % row.name]
            setting(name, known[name])

def _declare_answer(row):
    """Returns the flag that has the row's answer."""
    if row.kind == "option":
        flag(row.name, row.default, bounds = row.bounds, values = [choice[0] for choice in row.choices.values()])
        is_set(name = "_set_" + row.name, flag = row.name, tags = ["manual"])
        return row.name
    if row.kind == "library":
        label_flag("_library_" + row.name, "//third_party/bzconf/deps:_fallback_" + row.targets[-1] if row.fallback else "_not_found")
        flag("_check_" + row.name, bool(row.fallback))
    else:
        flag("_check_" + row.name, "")
        check(name = "_passes_" + row.name, check = row.name, flag = "_check_" + row.name, tags = ["manual"])
    return "_check_" + row.name

def _declare_doubt(row, doubts):
    if row.has_lines:
        flag("_lines_" + row.name, "")
    doubt(
        name = "_doubt_" + row.name,
        above = doubts.get(row.when),
        applies = True if row.asks_compiler else holds(row.when, True, False),
        default = str(row.default),
        flag = _declare_answer(row),
        kind = row.kind,
        lines = "_lines_" + row.name if row.has_lines else None,
        macros = [row.macro] + [choice[1] for choice in row.choices.values()],
        required = row.required,
        tags = ["manual"],
        title = row.title or "check " + row.name,
    )

def _declare_condition(row, doubts):
    """One target has both its answer and its doubt."""
    matching, doubted = [], {}
    for name in row.operands:
        matching += holds(name, [name], [])
        if name in doubts:
            doubted[doubts[name]] = (doubted.get(doubts[name], "") + " " + name).strip()
    condition(name = "_doubt_" + row.name, doubts = doubted, matching = matching, operands = row.operands, operator = row.operator, tags = ["manual"])

# buildifier: disable=unnamed-macro
def item_flags():
    """Declares each row's flags, and a twin of each setting that takes no answer for no."""
    known, doubts = dict(SETTINGS), doubts_of_settings()
    native.filegroup(name = "_not_found_since_off", tags = ["manual"], target_compatible_with = INCOMPATIBLE)
    setting("_has_no_compiler", ["_family=none"])
    for row in ROWS:
        (_declare_condition if row.operator else _declare_doubt)(row, doubts)
        answered(name = "_answered_" + row.name, doubt = "_doubt_" + row.name, tags = ["manual"])
        for name, own in _own_conditions(row).items():
            known[name] = _above(row, known) + [own]
            setting("_is_" + name, known[name])

def header_attributes():
    """Returns what config_h needs to know of the rows.

    Returns:
      Its arguments, by name.
    """
    macros, valued = {}, {}
    for row in [row for row in ROWS if row.macro]:
        has_value = row.kind == "option" and type(row.default) != "bool"
        macros[row.macro] = row.when if has_value else row.name  # Even an empty value is defined.
        macros |= {choice[1]: name for name, choice in row.choices.items()}
        if has_value or row.kind == "check":
            valued[FLAGS + (row.name if has_value else "_passes_" + row.name)] = row.macro
    return {
        "checks": ["//third_party/bzconf/checks:" + row.name for row in ROWS if row.kind == "check"],
        "doubts": [FLAGS + "_doubt_" + row.name for row in ROWS],
        "macros": macros,
        "valued": valued,
    }
