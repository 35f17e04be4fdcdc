"""Renders a project's template within limits of time, memory and output."""

import functools
import math
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping, Sized
from types import FrameType
from typing import Any

import jinja2
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from bzconf.base.errors import Malformed
from bzconf.base.textfile import MEGABYTE

_SECONDS = 3
_LARGEST_TEXT = 16 * MEGABYTE
_MOST_MEMORY = 256 * MEGABYTE
_MOST_DIGITS = 4000
_STEPS_BETWEEN_CHECKS = 8
# The methods and filters that pad a value to a size which the template names.
_PADDING = ("batch", "center", "expandtabs", "indent", "ljust", "rjust", "zfill")
_FIX = "do less in the template, or make the file with a genrule."


def _too_large() -> Malformed:
    return Malformed(f"this makes a value of over {_LARGEST_TEXT // MEGABYTE} MB.", _FIX)


def _check_sizes(*arguments: object) -> None:
    if any(isinstance(argument, int) and argument > _LARGEST_TEXT for argument in arguments):
        raise _too_large()


def _with_checked_sizes(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def checked(*arguments: Any, **named: Any) -> Any:
        _check_sizes(*arguments, *named.values())
        return function(*arguments, **named)

    return checked


@jinja2.pass_context
def _unchanged(_: Context, value: object) -> object:
    return value


class LimitedEnvironment(SandboxedEnvironment):
    """Refuses the single steps that would exhaust the machine before any check could follow."""

    intercepted_binops = frozenset(["*", "**"])

    def __init__(self, **settings: Any) -> None:
        # Without these two, Jinja2 works out constants as it compiles, where no limit holds.
        super().__init__(optimized=False, finalize=_unchanged, **settings)
        for name in self.filters.keys() & _PADDING:
            self.filters[name] = _with_checked_sizes(self.filters[name])

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if getattr(function, "__name__", "") in _PADDING:
            _check_sizes(*arguments)
        return super().call(context, function, *arguments, **named)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int) and left and right:
            digits = math.log10(abs(left))
            digits = digits * right if operator == "**" else digits + math.log10(abs(right))
            if digits > _MOST_DIGITS:
                raise Malformed(f"this makes a number of over {_MOST_DIGITS} digits.", _FIX)
        for repeated, count in ((left, right), (right, left)):
            if isinstance(repeated, Sized) and isinstance(count, int):
                _check_sizes(len(repeated) * count)
        return super().call_binop(context, operator, left, right)


def render(template: jinja2.Template, variables: Mapping[str, Any]) -> str:
    """The sandbox has no hook for a loop, so a trace function watches the time and the memory."""
    deadline = time.thread_time() + _SECONDS
    steps = 0

    def check(_frame: FrameType, _event: str, _argument: object) -> Any:
        nonlocal steps
        steps += 1
        if steps % _STEPS_BETWEEN_CHECKS == 0:
            if time.thread_time() > deadline:
                raise Malformed(f"the template runs for over {_SECONDS} seconds.", _FIX)
            if tracemalloc.get_traced_memory()[0] > _MOST_MEMORY:
                raise MemoryError
        return check

    earlier_trace = sys.gettrace()
    tracemalloc.start()
    sys.settrace(check)
    try:
        return _joined(template, variables)
    except MemoryError as error:
        cause = f"the template needs over {_MOST_MEMORY // MEGABYTE} MB of memory."
        raise Malformed(cause, _FIX).with_traceback(error.__traceback__) from None
    finally:
        sys.settrace(earlier_trace)
        tracemalloc.stop()


def _joined(template: jinja2.Template, variables: Mapping[str, Any]) -> str:
    pieces, size = [], 0
    for piece in template.generate(variables):
        pieces.append(piece)
        if (size := size + len(piece)) > _LARGEST_TEXT:
            raise Malformed(f"the output is over {_LARGEST_TEXT // MEGABYTE} MB.", _FIX)
    return "".join(pieces)
