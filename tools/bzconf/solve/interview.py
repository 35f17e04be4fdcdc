"""Asks the questions that matter. Each answer is proved before the next question."""

import dataclasses
from collections.abc import Callable

from bzconf.answers.asker import Asker
from bzconf.answers.option import Option, Value
from bzconf.answers.resolve import Inputs
from bzconf.answers.sheet import Answer, Origin, Sheet
from bzconf.errors import BzconfError
from bzconf.plan import cuda, project_lines
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection


class Interview:
    def __init__(
        self,
        request: Request,
        inputs: Inputs,
        asker: Asker,
        attempt: Callable[[Request], Selection],
    ) -> None:
        self._request = request
        self._inputs = inputs
        self._asker = asker
        self._attempt = attempt
        sheet = request.sheet
        settled = {name for name, answer in sheet.answers.items() if answer.origin < Origin.SAVED}
        settled |= {"cuda"} if cuda.switched_on_by(sheet) in settled else set()
        self._open = [o for o in sheet.options.values() if o.question and o.name not in settled]
        own = [option for option in self._open if option.from_project]
        order = {setting.name: index for index, setting in enumerate(request.project.settings)}
        own.sort(key=lambda option: order.get(option.when or "", -1))  # After its condition.
        self._open = [option for option in self._open if not option.from_project] + own

    def run(self) -> Request:
        while self._open:
            option = self._open.pop(0)
            try:
                outlook = self._outlook(self._request.sheet)
            except BzconfError as error:
                if error.option != option.name:
                    raise
                self._asker.tell(f"\n{error.summary}")
                self._ask(option, self._request.sheet[option.name].value)
                continue
            if self._matters(option, outlook):
                self._ask(option, self._default(option, outlook))
        self._asker.tell("\nProving each config...")
        return self._request

    def _outlook(self, sheet: Sheet) -> Selection | None:
        """What `sheet` gives, or None if that waits on a question that is still to come."""
        try:
            return self._attempt(dataclasses.replace(self._request, sheet=sheet))
        except BzconfError as error:
            if any(error.option == option.name for option in self._open):
                return None
            raise

    def _ask(self, option: Option, default: Value) -> None:
        def accept(reply: str) -> None:
            sheet = self._request.sheet
            if reply:
                value = option.parse(reply, self._inputs.cwd)
                sheet = sheet.having(option.name, Answer(value, Origin.FLAG, "your answer"))
            self._outlook(sheet)
            self._request = dataclasses.replace(self._request, sheet=sheet)

        self._asker.ask(option, default, accept)

    def _cuda_on(self, outlook: Selection | None) -> bool:
        if outlook:
            return outlook.cuda_on
        return cuda.intent(self._request.sheet, has_gpu=False) == cuda.Intent.REQUIRED

    def _matters(self, option: Option, outlook: Selection | None) -> bool:
        request, facts = self._request, self._request.facts
        if option.from_project:
            on = project_lines.matching_settings(outlook, request) if outlook else set()
            return not option.when or option.when in on
        native = [c for c in facts.compilers if c.cpu_family == facts.machine.cpu.family]
        cuda_on = self._cuda_on(outlook)
        return {
            "cc": len(native) > 1,
            "cpu": True,
            "cuda": bool(facts.toolkits or request.gpus or request.sheet.stated("cuda-path")),
            "cuda-path": cuda_on and len(facts.toolkits) > 1,
            "cuda-archs": cuda_on,
            "cuda-compiler": cuda_on and any(c.family == "clang" for c in native),
        }[option.name]

    def _default(self, option: Option, outlook: Selection | None) -> Value:
        if option.name == "cuda":
            return self._cuda_on(outlook)
        if (stated := self._request.sheet[option.name].value) is not None or not outlook:
            return stated
        found = {"cc": outlook.compiler.path, "cpu": outlook.cpu.target.name}
        if chosen := outlook.cuda:
            found |= {"cuda-path": chosen.toolkit.root, "cuda-archs": str(chosen.archs)}
            found |= {"cuda-compiler": chosen.compiler}
        return found.get(option.name)
