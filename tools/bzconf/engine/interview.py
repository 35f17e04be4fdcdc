"""Asks the questions that matter. Each answer is proved before the next question."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from bzconf.answers import switches
from bzconf.answers.answers import Answer, Answers, Origin
from bzconf.answers.asker import Asker, Suggestion
from bzconf.answers.option import Option, Value
from bzconf.base.errors import BzconfError, Malformed
from bzconf.engine import search
from bzconf.engine.feature import Features, Question
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.workspace.project.conditions import names_in


class Interview:
    """Relative paths in a reply start at `cwd`."""

    def __init__(self, request: Request, features: Features, cwd: Path, asker: Asker) -> None:
        self._request = request
        self._features = features
        self._cwd = cwd
        self._asker = asker
        answers = request.answers
        settled = {key for key, answer in answers.given.items() if answer.origin < Origin.SAVED}
        for switch in switches.names(answers):
            if switches.switched_on_by(answers, switch) in settled:
                settled.add(switch)
        asked = [o for o in answers.options.values() if o.question and o.key not in settled]
        own = [option for option in asked if option.from_project]
        order = {setting.name: index for index, setting in enumerate(request.project.settings)}
        own.sort(key=lambda o: max([-1, *(order.get(name, -1) for name in names_in(o.when))]))
        self._open = [o for o in asked if not o.from_project and not o.shadowed] + own

    def run(self) -> Request:
        while self._open:
            option = self._open.pop(0)
            try:
                outlook = self._outlook(self._request.answers)
            except BzconfError as error:
                if error.option != option.name:
                    raise
                self._asker.tell(f"\n{error.summary}")
                self._ask(option, self._request.answers[option.key].value)
                continue
            question = self._question(option, outlook)
            if not question:
                continue
            suggestions = [*question.suggestions, *self._working_choices(option)]
            if len(suggestions) != 1 or not option.choices or not self._asker.is_person:
                self._ask(option, self._default(option, outlook), suggestions)
        return self._request

    def _outlook(self, answers: Answers) -> Selection | None:
        """What `answers` give, or None if that waits on a question that is still to come."""
        try:
            return search.try_default(
                dataclasses.replace(self._request, answers=answers), self._features
            )
        except BzconfError as error:
            if any(error.option == option.name for option in self._open):
                return None
            raise

    def _ask(self, option: Option, default: Value, suggestions: Sequence[Suggestion] = ()) -> None:
        def accept(reply: str) -> None:
            answers = self._request.answers
            if reply:
                value = option.parse(reply, self._cwd)
                answers = answers.having(option.key, Answer(value, Origin.FLAG, "your answer"))
            elif option.required and not answers.stated(option.key):
                raise Malformed(f"{option.name} has no default.", "give a value.")
            self._outlook(answers)
            self._request = dataclasses.replace(self._request, answers=answers)

        self._asker.ask(option, default, accept, suggestions)

    def _working_choices(self, option: Option) -> list[Suggestion]:
        """Of a built-in option's few fixed choices, those that pass their proof."""
        found = []
        for choice in () if option.from_project else option.choices:
            answer = Answer(choice, Origin.FLAG, "your answer")
            with contextlib.suppress(BzconfError):
                self._outlook(self._request.answers.having(option.key, answer))
                found.append(Suggestion(choice))
        return found

    def _question(self, option: Option, outlook: Selection | None) -> Question | None:
        """None if the answer would not matter."""
        request = outlook.request if outlook else self._request
        if option.key in request.rc_answers:  # The workspace has answered it.
            return None
        if option.from_project:
            matters = not option.when or (outlook and option.when in outlook.settings)
            return Question() if matters else None
        for name, declaration in request.declarations.items():
            if name in self._features and option.name in (own.name for own in declaration.options):
                return self._features[name].question(option, request, outlook)
        return None

    def _default(self, option: Option, outlook: Selection | None) -> Value:
        answers = self._request.answers
        is_switch = option.key in switches.names(answers)
        if is_switch and not outlook:
            return switches.intent(answers, option.key) == switches.Intent.REQUIRED
        stated = answers[option.key].value
        if not outlook or (stated is not None and not is_switch):
            return stated
        for part in outlook.parts.values():
            if found := part.found.get(option.key):
                return found[0]
        return None
