"""Driving a real agent client through a script. Each runtime has a subclass of `Client`."""

import os
from abc import ABC, abstractmethod

from tests.clients.model import Conversation
from tests.clients.namespace import require_namespaces, run_isolated
from tests.node_tools import node_tool


class Client(ABC):
    """A client in a scratch repository, whose environment and HOME are all that it gets."""

    executable: str

    def __init__(self, scratch):
        require_namespaces()
        self.scratch = scratch
        self.folder = node_tool(self.executable).parent

    def play(self, *steps, session=None, cwd=".", **options):
        """Start the client, as `session` if one is named, and have its model take `steps`."""
        conversation = Conversation(steps)
        launcher = ["remit", "run", session, "--"] if session else []
        path = f"{self.folder}{os.pathsep}{self.scratch.env['PATH']}"
        status, output = run_isolated(
            [*launcher, self.executable, *self.arguments(**options)],
            cwd=self.scratch.root / cwd,
            # The warm process ends with the namespace.
            env={**self.scratch.env, **self.environment(), "PATH": path, "REMIT_WARM": ""},
            answer=lambda path, request: self.answer(conversation, path, request),
        )
        assert status == 0, output
        assert len(conversation.results) == len(steps), f"the client stopped early:\n{output}"
        return conversation

    @abstractmethod
    def arguments(self, **options):
        """What makes the client run one prompt without a terminal."""

    @abstractmethod
    def environment(self):
        """What points the client at the scripted model."""

    @abstractmethod
    def answer(self, conversation, path, request):
        """The event stream for one request, or None if it is not meant for the model."""
