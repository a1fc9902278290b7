"""Plain `git add` and `git commit`, made safe for many sessions in one working tree."""

from remit.commits.routing import forget_shell, is_routed, route_shell, session_environment

__all__ = ["forget_shell", "is_routed", "route_shell", "session_environment"]
