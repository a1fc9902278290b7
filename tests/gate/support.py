import json
import time

# Red while any file under src says "bad". Each run leaves a line in ~/runs.
CHECK = 'echo "$PWD" >> ~/runs; ! grep -rn bad src'


def configure(scratch, check=CHECK, more="", **options):
    keys = {"check": check, **options}
    lines = [f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in keys.items()]
    scratch.write("ownership/remit.toml", "\n".join(["[gate]", *lines, more]))
    scratch.commit_all("Configure")
    return scratch.session("billing")


def noted(scratch, name="runs"):
    file = scratch.root / scratch.env["HOME"] / name
    return file.read_text().splitlines() if file.exists() else []


def gate(scratch, *arguments, status=0, **options):
    result = scratch.remit("gate", *arguments, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
