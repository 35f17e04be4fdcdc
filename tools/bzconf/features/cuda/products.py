"""The compute capabilities of well-known GPUs, for somebody who types a GPU's name."""

import re

# The first pattern that matches counts. Spaces and dashes are taken out before.
_PRODUCTS = (
    (r"g?b300", "10.3"),
    (r"g?b[12]00", "10.0"),
    (r"gb10|dgxspark", "12.1"),
    (r"rtx50[5-9]0|rtxpro\d000", "12.0"),
    (r"thor", "11.0"),
    (r"g?h[128]00|h20", "9.0"),
    (r"rtx40[5-9]0|rtx\d[05]00ada|l40s?|l[24]0?\b", "8.9"),
    (r"orin", "8.7"),
    (r"rtx30[5-9]0|a[2456][05]00", "8.6"),
    (r"a[18]00|a30\b", "8.0"),
    (r"a10g?\b|a16\b|a2\b|a40\b", "8.6"),
    (r"t4\b|rtx20[678]0|gtx16[356]0|titanrtx", "7.5"),
    (r"xavier", "7.2"),
    (r"v100|titanv", "7.0"),
    (r"p100", "6.0"),
    (r"gtx10[5-8]0|p40?\b", "6.1"),
    (r"k80", "3.7"),
)


def capability_of(text: str) -> str | None:
    name = re.sub(r"[ _-]", "", re.sub(r"[ -]\d+ ?gb\b|\b(pcie|sxm\d?)\b", "", text.lower()))
    return next((capability for pattern, capability in _PRODUCTS if re.search(pattern, name)), None)
