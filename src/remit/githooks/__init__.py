"""The git hooks that guard a commit, and keep hook frameworks away from peers' files."""

from remit.githooks.wiring import install, is_installed, repair, uninstall

__all__ = ["install", "is_installed", "repair", "uninstall"]
