"""What a new contract and its pending file start from."""

from remit.ownership.contracts import Kind

_SECTIONS: dict[Kind, dict[str, str]] = {
    "code": {
        "Module Layout": "Which folder holds what, and what may import what.",
        "Naming": "How files, types, functions and variables are named.",
        "Logging": "Where a logger comes from, what each level means, and what is never logged.",
        "Error Handling": "Which layer raises which errors, and which layer handles them.",
        "Shared Utilities": "The helpers that everyone uses, each with its path.",
        "Seams": "Each call between features: its signature, who provides it and who uses it.",
    },
    "test": {
        "Layout": "Which folder holds which kind of test.",
        "Naming": "How test files and cases are named.",
        "Fixtures": "How state and data are set up and cleaned away.",
        "Assertions": "What a test checks, and how it reports a failure.",
        "Shared Utilities": "The helpers that all tests use, each with its path.",
        "Seams": "What may be faked, and what must be real.",
    },
}

OUTLINES: dict[Kind, str] = {
    kind: f"# {kind.title()} Contract\n\n"
    + "".join(f"## {title}\n\n<!-- {prompt} -->\n\n" for title, prompt in sections.items())
    + "## Changelog\n"
    for kind, sections in _SECTIONS.items()
}


def pending_heading(kind: Kind) -> str:
    return f"# {kind.title()} Contract - Pending Entries\n"
