from remit.githooks.wiring import (
    FOLDERS_OF_USERS_HOOKS,
    install,
    is_installed,
    reinstate,
    repair,
    uninstall,
)

__all__ = ["FOLDERS_OF_USERS_HOOKS", "install", "is_installed", "reinstate", "repair", "uninstall"]
