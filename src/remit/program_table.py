"""The form in which remit, and users in remit.toml, say what a program writes."""

import msgspec


class Program(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    options: str = ""
