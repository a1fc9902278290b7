"""Shell text becomes effects. Nothing here knows an owner, or runs any part of the text."""

from collections.abc import Mapping

import tree_sitter
import tree_sitter_bash

from remit.effects import Effect, Stage

_BASH = tree_sitter.Language(tree_sitter_bash.language())


def read_command(text: str, directory: str, env: Mapping[str, str]) -> list[Effect]:
    """What `text` would do if a shell ran it in `directory`."""
    effects: list[Effect] = []
    pending = [tree_sitter.Parser(_BASH).parse(text.encode()).root_node]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        words = [(child.text or b"").decode().strip("'\"") for child in node.children]
        if node.type == "command" and words[:2] == ["git", "add"] and words[2:]:
            paths = tuple(word for word in words[2:] if not word.startswith("-"))
            effects.append(Stage(directory, paths, source=(node.text or b"").decode()))
    return effects
