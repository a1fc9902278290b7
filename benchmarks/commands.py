"""How well and how quickly commands are judged: python benchmarks/commands.py FILE...

Each line of a file is JSON with a `command`. No command is run. One with a `want` (allow or
refuse) is judged for billing in the fixture of tests/cases. One without should be allowed, and
is judged for a session that owns the whole tree except a peer's /peer/.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.cases import fixture
from tests.rules.helpers import refusal_of
from tests.scratch import Scratch, clean_environment

CRASH = "nothing may be written until this is mended"


def roomy_tree(folder: Path) -> Scratch:
    tree = Scratch.create(folder / "repo", clean_environment(folder / "home"))
    tree.write("ownership/main.allow", "*\n!/peer/\n")
    tree.write("ownership/peer.allow", "/peer/\n")
    tree.write("README.md")
    tree.write("peer/api.py")
    tree.commit_all()
    tree.write("peer/api.py", "unsaved\n")
    return tree.session("main")


def score(file: Path, labelled: Scratch, roomy: Scratch) -> bool:
    """Print a file's faults and figures, and say whether all labels were met with no crash."""
    rows = [json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    refused = crashes = misjudged = 0
    seconds = []
    for row in rows:
        tree = labelled if "want" in row else roomy
        refusal_of(tree, row["command"])  # The first call of a kind pays for imports.
        start = time.perf_counter()
        refusal = refusal_of(tree, row["command"])
        seconds.append(time.perf_counter() - start)
        crashed = CRASH in (refusal or "")
        wrong = bool(refusal) != (row.get("want") == "refuse")
        refused += bool(refusal)
        crashes += crashed
        misjudged += wrong and "want" in row
        if crashed or wrong:
            verdict = "crashed" if crashed else "refused" if refusal else "allowed"
            print(f"{verdict}: {row['command']!r}")
            if refusal:
                print(f"    {refusal.splitlines()[0]}")
    p99 = sorted(seconds)[int(len(seconds) * 0.99)]
    print(
        f"{file.name}: {len(rows)} commands, {misjudged} against their label, "
        f"{refused} refused ({refused / len(rows):.2%}), {crashes} crashes; "
        f"warm median {statistics.median(seconds) * 1e3:.2f} ms, p99 {p99 * 1e3:.1f} ms"
    )
    return not misjudged and not crashes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--repo", type=Path, help="judge labelled commands here, for billing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        labelled = fixture.build(Path(folder, "labelled"))
        if arguments.repo:
            labelled = replace(labelled, root=arguments.repo.resolve())
        roomy = roomy_tree(Path(folder, "roomy"))
        results = [score(file, labelled, roomy) for file in arguments.files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
