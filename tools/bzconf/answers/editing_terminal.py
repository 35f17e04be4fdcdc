"""A terminal with line editing, completion and lists. Only a terminal imports this."""

import os
import re
import sys
from collections.abc import Iterator, Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle


class _Completer(Completer):
    def __init__(self, names: Sequence[str], *, takes_path: bool) -> None:
        self._names = names
        self._takes_path = takes_path

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        names = [name for name in self._names if name.startswith(typed)]
        yield from (Completion(name, -len(typed)) for name in names)
        if self._takes_path and (typed or not names):
            for path in PathCompleter(expanduser=True).get_completions(document, event):
                ending = "/" if path.display_text.endswith("/") else ""
                if typed + path.text not in names:
                    yield Completion(path.text + ending, display=path.display)


class EditingTerminal:
    def __init__(self) -> None:
        # The Enter key sends a carriage return, where a script's line ends in a line feed.
        self.is_person = False
        os.environ["PROMPT_TOOLKIT_NO_CPR"] = "1"  # A script would not say where its cursor is.
        self._output = create_output(sys.stderr)

    def read(self, prompt: str, names: Sequence[str], *, takes_path: bool) -> str:
        session: PromptSession[str] = PromptSession(
            [("bg:default", prompt)],  # With no style, its last space would not be written.
            completer=_Completer(names, takes_path=takes_path),
            complete_style=CompleteStyle.READLINE_LIKE,
            complete_while_typing=False,
            key_bindings=self._keys(names),
            output=self._output,
        )
        return session.prompt(handle_sigint=False)

    def _keys(self, names: Sequence[str]) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("c-m")
        @keys.add("c-j")
        def accept(event: KeyPressEvent) -> None:
            self.is_person = self.is_person or event.data == "\r"
            event.current_buffer.validate_and_handle()

        @keys.add(Keys.BracketedPaste)
        def paste(event: KeyPressEvent) -> None:
            """Several lines answer as many questions. A single one waits for Enter."""
            lines = re.split(r"\r\n|\r|\n", event.data)
            if len(lines) == 1 or lines[1:] == [""]:
                event.current_buffer.insert_text(lines[0])
                return
            presses = []
            for line in lines:
                presses += [KeyPress(Keys.ControlM, "\r"), KeyPress(Keys.BracketedPaste, line)]
            event.key_processor.feed_multiple(presses[1:], first=True)

        @keys.add("up")
        @keys.add("down")
        def pick(event: KeyPressEvent) -> None:
            self.is_person = True
            texts, buffer = ["", *names], event.current_buffer
            if names:
                step = 1 if event.key_sequence[0].key == "down" else -1
                position = texts.index(buffer.text) if buffer.text in texts else 0
                buffer.document = Document(texts[(position + step) % len(texts)])

        return keys
