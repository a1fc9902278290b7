import pytest

from remit.effects import Unreadable
from remit.shell import read_command

PAST_A_LIMIT = {
    "size": ("x" * 2_000_001, "characters"),
    "substitutions": ("$(" * 500, "nested"),
    "parameters": ('"${x:-' * 500, "nested"),
    "subshells": ("( " * 500 + "x" + " )" * 500, "nested"),
    "eval": ("x='eval $x'; eval $x", "nested"),
    "shells": ('export x=\'sh -c "$x"\'; sh -c "$x"', "nested"),
    "functions": (
        "".join(f"f{n}() {{ x && echo $(f{n + 1}) | y; }};" for n in range(99)) + "f0",
        "nested",
    ),
    "wrappers": ("env " * 500, "nested"),
    "braces": ("echo " + "{a,b}" * 30, "steps"),
    "doubling": ("x=ab;" + "x=$x$x;" * 40, "characters"),
    "loops": ("for a in {1..999}; do for b in {1..999}; do x; done; done", "steps"),
    "commands": ("x;" * 500_000, "steps"),
    "garbage": (") fi ( do ;; " * 100_000, "steps"),
}
LARGE_BUT_REAL = {
    "file": "cat <<'E'\n" + "a line of $text\n" * 100_000 + "E",
    "chain": " && ".join(["x -y z"] * 1000),
    "pipeline": " | ".join(["x"] * 200),
    "count": "for i in {1..1000000}; do echo $i; done",
    "loop": "for i in {1..1000}; do x $i && echo ok || echo no; done",
    "choices": "".join(f"x && v{n}=1;" for n in range(60)) + ":",
    "forever": "while true; do x=$x.; done",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_reason_names_it(tree, name):
    command, limit = PAST_A_LIMIT[name]
    [effect] = read_command(command, str(tree.root), tree.env)
    assert isinstance(effect, Unreadable)
    assert limit in effect.reason


@pytest.mark.parametrize("name", LARGE_BUT_REAL)
def test_large_commands_are_read_to_the_end(read, name):
    assert read(LARGE_BUT_REAL[name] + "\ngit add .") == [".: ."]
