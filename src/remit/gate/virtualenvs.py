"""Stand-ins for the user's virtualenvs: the same packages and programs, but the checkout's code.

A `pip install -e .` in a checkout also goes into the stand-in, and leaves the real one as it was.
"""

import hashlib
import os
from pathlib import Path

from remit import files

STARTUP = "python"
"""The folder, beside the stand-ins, of the script that redirects imports."""


def is_one(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") and os.path.isdir(folder / "bin")


def stand_in(real: Path, store: Path, twin: Path | None = None) -> Path:
    """It is made in `store`, unless `twin` says where."""
    spellings = sorted({bytes(real), bytes(real.resolve())}, key=len, reverse=True)
    real = real.resolve()
    settings = (real / "pyvenv.cfg").read_bytes()
    twin = twin or store / f"venv-{hashlib.sha256(bytes(real) + settings).hexdigest()[:8]}"
    files.replace(twin / "pyvenv.cfg", settings)
    script = str(store / STARTUP / "sitecustomize.py")
    for packages in real.glob("lib/*/site-packages"):
        # Python reads this even under -I, or when a command sets a PYTHONPATH of its own.
        line = (
            f"import site; site.addsitedir({str(packages)!a}); "
            f"exec(open({script!a}).read(), dict(__file__={script!a}, __name__='remit_startup'))\n"
        )
        files.replace(twin / packages.relative_to(real) / "zz-remit.pth", line)
    (twin / "bin").mkdir(exist_ok=True)
    for program in (real / "bin").iterdir():
        copy = twin / "bin" / program.name
        if not program.is_file() or (copy.exists() and _changed(copy) >= _changed(program)):
            continue
        copy.unlink(missing_ok=True)
        if _is_script(program):
            text = program.read_bytes().replace(spellings[0], b"\0").replace(spellings[-1], b"\0")
            files.replace(copy, text.replace(b"\0", bytes(twin)), 0o755)
        else:
            copy.symlink_to(program)
    return twin


def _changed(file: Path) -> int:
    return file.lstat().st_mtime_ns


def _is_script(program: Path) -> bool:
    with program.open("rb") as file:
        is_text = program.name.startswith("activate") or file.read(2) == b"#!"
        return is_text and b"\0" not in file.read()
