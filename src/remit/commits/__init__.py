"""Plain `git add` and `git commit`, made safe for many sessions in one working tree."""

from remit.commits.routing import route_shell, session_environment
from remit.sessions.routes import forget_shell

__all__ = ["forget_shell", "route_shell", "session_environment"]
