"""Seeded random text, given both to the reader and to real bash."""

import random

from remit.shell import read_command
from remit.shell.invocation import Invocation, Outcome
from remit.shell.programs import READERS
from remit.shell.values import UNKNOWN
from remit.shell.walker import Walker

SETUP = "p=a/sub/z.tar.gz; s=' one  two '; e=; g='a/*.py'; r=(x 'y z' ''); set -- 'q r' t\n"
PRINTER = "show() { printf '%s\\0' \"$@\" END; }\n"
PARAMETERS = """
    ${p} ${s} ${e} ${u} ${g} $1 ${2} $@ $* $# ${r[@]} ${r[*]} ${r[1]} ${r[-1]} ${#r[@]} ${#p}
    ${p%.*} ${p%%.*} ${p#*/} ${p##*/} ${p/a/B} ${p//[a-s]/_} ${p/#a/c} ${p/%gz} ${p:2:3} ${p^^}
    ${u:-$s} ${e-d} ${e:-"$s"} ${p:+$g} ${u+x} ${u:-'k'} ${p#"a"} ${@:2} ${r[@]:1:1}
"""
SUBSTITUTIONS = ["$(pwd)", "$(echo $s)", "`echo a  b`", "$(dirname $p)", "$(basename $p .gz)"]
EXPANSIONS = [*PARAMETERS.split(), *SUBSTITUTIONS, "${u:-a b}"]
SPACELESS = r"""
    a b/ a/ x .py * ? [ab] [!a] {a,b} {,x} {1..3} {08..10} {a} {a,{b,c}} '' "" '*' "\$\a" \* \"
    $'\t\x41' '$p' , = é
"""
LITERALS = [*SPACELESS.split(), "\\ ", "'a b'"]


def shown_by_reader(script, tree):
    calls = []

    def show(call, reading):
        calls.append(list(call.arguments))
        return Outcome(True, "")

    start = Invocation((), str(tree.root), {}, UNKNOWN, "")
    Walker(tree.env, {**READERS, "show": show}).script(script, start, ["bash"])
    return calls


def shown_by_bash(script, tree):
    output = tree.run("bash", stdin=PRINTER + script).stdout
    return [call.split("\0")[:-1] for call in output.split("END\0")[:-1]]


def random_word(rng):
    choices = [rng.choice(LITERALS), rng.choice(EXPANSIONS), f'"{rng.choice(EXPANSIONS)}"']
    return "".join(rng.choices(choices, k=rng.randint(1, 3)))


def test_words_expand_as_in_bash(tree):
    rng = random.Random(1)
    words = [random_word(rng) for _ in range(1500)] + ["~", "~/x", "'~'", "a~", "{~,x}/y"]
    script = SETUP + "".join(f"show {word}\n" for word in words)
    results = zip(words, shown_by_reader(script, tree), shown_by_bash(script, tree), strict=True)
    assert [(word, ours, real) for word, ours, real in results if ours != real] == []


SHAPES = [
    "@; @",
    "@\n@",
    "@ && @",
    "@ ||\n@",
    "{ @; }",
    "( @ )",
    "! { @; }",
    "true | { @; }",
    "{ @; } </dev/null",
    "if @; then @; fi",
    "if @\nthen @\nelif @; then @; else @; fi",
    "for v in 1 2; do @; done",
    "while @; do @; break; done",
    "case $v in 1) @;; 2|3) @\n;; *) @; esac",
    "{ NAME() { @; }; NAME; }",
]
LEAVES = ["show $v $PWD", "show $v $PWD", "true", "false", "v=3", "cd a", "cd ..", "cd missing"]


def random_script(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(LEAVES)
    first, *rest = rng.choice(SHAPES).replace("NAME", f"f{depth}").split("@")
    return first + "".join(random_script(rng, depth - 1) + text for text in rest)


def test_control_flow_goes_as_in_bash(tree):
    rng = random.Random(2)
    for _ in range(300):
        script = random_script(rng, 3)
        assert shown_by_reader(script, tree) == shown_by_bash(script, tree), script


def test_no_jumble_crashes_the_reader_or_hides_an_earlier_line(tree):
    rng = random.Random(3)
    grammar = " ".join(SHAPES + LEAVES).replace("@", "").split()
    marks = [*"\n\n;&|<>(){}'\"`\\$#\0\ud800", "$(", "${", "((", "<<E", "[[", "x=", "x=(", "sh -c"]
    programs = [*READERS, "read", "set", "eval", "export", "-", "--", "-c", "shift", "$'\\0'"]
    for _ in range(3000):
        pools = rng.choices([grammar, grammar, marks, programs, EXPANSIONS, LITERALS], k=12)
        jumble = "".join(rng.choice(pool) + rng.choice(["", " ", " "]) for pool in pools)
        effects = read_command(f"git add . ;ls\n:;{jumble}", str(tree.root), tree.env)
        assert effects[0].source == "git add .", jumble
