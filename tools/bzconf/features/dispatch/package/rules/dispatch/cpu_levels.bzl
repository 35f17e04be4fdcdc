"""CPU levels, such as `avx2+aes`, as lists of features and as compiler flags."""

load(":cpu_tables.bzl", "FAMILIES", "SKIPPED")

def _words(level):
    return level.lower().replace("_", "-").split("+")

def _is_of(table, level):
    words = _words(level)
    return words[0] in table.levels and all([word in table.extensions for word in words[1:]])

def features_of(family, level):
    """Parses a level.

    Args:
      family: `x86_64` or `aarch64`.
      level: A level's name, and any extensions.

    Returns:
      Its features, or None if the family has no such level.
    """
    table = FAMILIES[family]
    if not _is_of(table, level):
        return None
    words = _words(level)
    found = " ".join([table.levels[words[0]]] + [table.extensions[word] for word in words[1:]]).split(" ")
    return [feature for feature in table.options if feature in found]

def problem_with(level):
    """Checks a level.

    Args:
      level: What a user wrote.

    Returns:
      The cause and the fix if no CPU family has that level, or else None.
    """
    tables = FAMILIES.values() + [SKIPPED]
    if any([_is_of(table, level) for table in tables]):
        return None
    words = _words(level)
    having = [table for table in tables if words[0] in table.levels]
    if not having:
        known = {name: None for table in tables for name in table.levels}
        return "%r is not a CPU level. Fix: use one of %s; extensions follow a level, as in avx2+aes." % (words[0], ", ".join(known))
    unknown = [word for word in words[1:] if word not in having[0].extensions]
    return "%r is not an extension of %s. Fix: use one of %s." % (unknown[0], words[0], ", ".join(sorted(having[0].extensions)))

def _has_all(features, wanted):
    return all([feature in features for feature in wanted])

def levels_above(family, own, levels):
    """Picks the levels that are worth a variant.

    Args:
      family: `x86_64` or `aarch64`.
      own: The build's own level.
      levels: Levels of any family.

    Returns:
      Those that each add something else to `own`, best first.
    """
    own_features = features_of(family, own) or []
    by_rank = {}
    for level in levels:
        features = features_of(family, level)
        if features and not _has_all(own_features, features):
            has = [int(feature in features or feature in own_features) for feature in FAMILIES[family].options]
            by_rank.setdefault(tuple(reversed(has)), level)
    return [by_rank[rank] for rank in sorted(by_rank, reverse = True)]

def x86_flags(level):
    """Returns flags that add `level` to any `-march`, or none if it is not an x86-64 level."""
    return ["-m" + FAMILIES["x86_64"].options[feature] for feature in features_of("x86_64", level) or []]

def arm_flag(own, level):
    """Spells two levels as one, since on Arm a later `-march` replaces an earlier one.

    Args:
      own: The build's own level.
      level: The variant's level.

    Returns:
      The `-march` flag.
    """
    features = (features_of("aarch64", own) or []) + (features_of("aarch64", level) or [])
    versions = [name for name in FAMILIES["aarch64"].levels if name.startswith("armv")]
    version = [name for name in versions if _has_all(features, features_of("aarch64", name))][-1]
    options = [option for feature, option in FAMILIES["aarch64"].options.items() if option and feature in features]
    return "+".join(["-march=" + version] + options)
