"""Takes one change through three small repositories with `remit plan`, in a temporary folder."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORIES = API, WORKER, WEB = "checkout-api", "order-worker", "web-checkout"
EXPAND, READ_BOTH = "checkout-api-compatible", "order-worker-compatible"
SEND_NEW, CLEAN_UP = "web-checkout-producer", "checkout-api-cleanup"
COORDINATOR = "platform-payments"


def story(shop):
    heading("Three naive patches, each green by itself")
    for repository, step in (API, EXPAND), (WORKER, READ_BOTH), (WEB, SEND_NEW):
        shop.start(step)
        shop.hand_off(step, f"{repository}/naive", "Use address.lines")

    heading("The seam proofs stop all three")
    shop.plan("verify", refused=True)

    heading("Expand: the API and the worker take both forms")
    shop.hand_off(EXPAND, f"{API}/compatible", "Take and send both forms")
    shop.hand_off(READ_BOTH, f"{WORKER}/compatible", "Read both forms")
    shop.plan("verify")

    heading("An implementer cannot approve, and the client cannot merge first")
    shop.plan("approve", SEND_NEW, session=SEND_NEW, refused=True)
    shop.plan("approve", SEND_NEW)
    shop.plan("merge", SEND_NEW, refused=True)

    heading("Migrate: merge and deploy in order")
    shop.plan("approve", EXPAND)
    shop.plan("approve", READ_BOTH)
    shop.plan("next")
    shop.plan("merge")
    shop.plan("deploy")

    heading("A browser still has the old client, so clean-up stays locked")
    old, new = HERE / WEB / "v1", shop.live / WEB
    shop.order_from(old, new, new)
    shop.plan("observe", refused=True)
    shop.plan("start", CLEAN_UP, refused=True)

    heading("The browser reloads, and the old form is no longer seen")
    shop.order_from(new)
    shop.plan("observe")

    heading("Contract: the API's naive patch is now the right one")
    shop.start(CLEAN_UP)
    shop.hand_off(CLEAN_UP, f"{API}/naive", "Drop address_line")
    for verb in "verify", "approve", "merge", "deploy", "observe":
        shop.plan(verb, CLEAN_UP)
    shop.plan("status")


def heading(text):
    print(f"\n== {text}", flush=True)


class Shop:
    """The repositories, the plan and production, all in one folder."""

    def __init__(self, root):
        self.root, self.live, self.worktrees = root, root / "production", {}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "PRODUCTION": str(self.live),
            "PYTHONDONTWRITEBYTECODE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "REMIT_WARM": "0",  # So that no process stays behind.
        }
        (root / ".gitconfig").write_text("[user]\nname = Example\nemail = example@example.com\n")
        self.create("plans", "plans")
        for name in REPOSITORIES:
            self.create(name, f"{name}/v1")
            shutil.copytree(HERE / name / "v1", self.live / name)

    def create(self, name, source):
        self.run("git", "init", "-qb", "main", name)
        self.commit(self.root / name, source, "Begin")
        self.run("git", "-C", name, "tag", "v1")

    def commit(self, tree, source, message, session=""):
        files = [it for it in (HERE / source).iterdir() if it.is_file()]
        for file in files:
            shutil.copyfile(file, tree / file.name)
        self.run("git", "-C", tree, "add", *(it.name for it in files), session=session)
        self.run("git", "-C", tree, "commit", "-qm", message, session=session)

    def start(self, step):
        self.worktrees[step] = Path(self.plan("start", step).strip())

    def hand_off(self, step, patch, message):
        """What an agent does in its worktree."""
        self.commit(self.worktrees[step], patch, message, session=step)
        self.plan("handoff", step, session=step)

    def order_from(self, *clients):
        for client in clients:
            self.run("python3", "plans/production.py", "order", client)

    def plan(self, verb, *words, session=COORDINATOR, refused=False):
        command = "remit", "plan", verb, "plans/plan.yaml", *words
        print(f"\n{session}$ {shlex.join(command)}", flush=True)
        done = self.run(*command, session=session, status=int(refused))
        lines = (done.stdout + (done.stderr if refused else "")).splitlines(keepends=True)
        shown = "".join(it for it in lines if not it.startswith("remit: running:"))
        print(textwrap.indent(shown.replace(f"{self.root}/", ""), "  "), end="", flush=True)
        return done.stdout

    def run(self, *command, session="", status=0):
        env = self.env | ({"REMIT_SESSION": session} if session else {})
        done = subprocess.run(
            command, cwd=self.root, env=env, input="", capture_output=True, text=True
        )
        if done.returncode != status:
            sys.exit(f"{done.stdout}{done.stderr}The status was {done.returncode}, not {status}.")
        return done


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep the folder, and print its path")
    keep = parser.parse_args().keep
    if missing := [it for it in ("git", "python3", "remit") if not shutil.which(it)]:
        sys.exit(f"This needs {' and '.join(missing)} on your PATH.")
    root = Path(tempfile.mkdtemp(prefix="remit-example-")).resolve()
    try:
        story(Shop(root))
    finally:
        if keep:
            print(f"\nKept in {root}")
        else:
            shutil.rmtree(root)


if __name__ == "__main__":
    main()
