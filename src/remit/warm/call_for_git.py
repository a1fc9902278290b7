"""What remit's `git` and its git hooks run: `python -EPS call_for_git.py PROGRAM ARGUMENT...`."""

import sys

# Importing `site` would take longer than the call.
sys.path.append(__file__.removesuffix("/remit/warm/call_for_git.py"))
from remit.warm import relay

sys.path.pop()
relay.main(*sys.argv[1:])
