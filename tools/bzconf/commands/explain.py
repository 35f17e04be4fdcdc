"""Each value of a configuration: its source, what was passed over, and the rc lines it caused."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bzconf import upstream
from bzconf.answers.resolve import Inputs
from bzconf.base import rc_syntax
from bzconf.base.errors import Finding, Malformed, suggest
from bzconf.base.yamlfile import spelling
from bzconf.commands import configure, doctor
from bzconf.engine.records import Decision, Line


class Explanation(NamedTuple):
    decisions: Sequence[Decision]
    lines: Sequence[Line]
    left_out: Mapping[str, str]
    findings: Sequence[Finding]
    in_full: bool = False  # Show the lines of configs too.

    def about(self, name: str | None) -> "Explanation":
        """Only what concerns one option, check or config."""
        if name is None:
            return self
        wanted = _compared(name.removeprefix("--config=").lstrip("-:"))
        known = {d.name for d in self.decisions} | {x.config or x.topic for x in self.lines}
        known |= set(self.left_out)
        if wanted not in map(_compared, known):
            raise Malformed(
                f"there is no option, check, dependency or config {name!r}.", suggest(wanted, known)
            )
        return self._replace(
            decisions=[d for d in self.decisions if _compared(d.name) == wanted],
            lines=[x for x in self.lines if wanted in map(_compared, (x.topic, x.config or ""))],
            left_out={k: why for k, why in self.left_out.items() if _compared(k) == wanted},
            in_full=True,
        )

    def _caused_by(self, decision: Decision) -> list[Line]:
        return [line for line in self.lines if line.topic == decision.name]

    def _configs(self) -> list[Line]:
        return [line for line in self.lines if line.config and line.command == "build"]

    def text(self) -> Iterator[str]:
        for decision in self.decisions:
            lines = [line for line in self._caused_by(decision) if line not in self._configs()]
            is_notable = lines or decision.remarks or decision.value != "none"
            if self.in_full or (is_notable and not decision.is_minor):
                yield f"{decision.name}: {decision.value}"
                yield f"  from {decision.source}"
                yield from (_wrapped(remark) for remark in decision.remarks)
                yield from (f"    {text}" for x in lines for text in rc_syntax.wrapped(x.words))
        for line in self._configs():
            yield f"--config={line.config}: {line.reason}"
            yield from (f"    {text}" for text in rc_syntax.wrapped(line.words) if self.in_full)
        for name, why in self.left_out.items():
            yield f"--config={name} is left out:"
            yield _wrapped(why)

    def to_json(self) -> dict[str, Any]:
        return {
            "values": {
                d.name: {
                    "value": d.value,
                    "source": d.source,
                    "remarks": list(d.remarks),
                    "lines": list(map(_spelled, self._caused_by(d))),
                }
                for d in self.decisions
            },
            "configs": {line.config: _spelled(line) for line in self._configs()},
            "left_out": dict(self.left_out),
            "findings": [finding._asdict() for finding in self.findings],
        }


def _compared(name: str) -> str:
    return spelling(name).lower()


def _spelled(line: Line) -> str:
    return rc_syntax.join(line.words)


def _wrapped(text: str) -> str:
    return textwrap.fill(
        text,
        79,
        initial_indent="  ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def workspace(inputs: Inputs) -> Explanation:
    if script := upstream.last_used(inputs.workspace):
        from bzconf.commands import stand_in

        result = stand_in.preview(script, inputs)
        return Explanation(result.decisions, result.lines, {}, list(result.findings(inputs)))
    outcome = configure.preview(inputs)
    plan = outcome.plan
    return Explanation(plan.decisions, plan.lines, plan.left_out, doctor.findings(inputs, outcome))
