"""Prints a shipping label for each event on standard input."""

import json
import sys

from labels import label_for

for line in sys.stdin:
    print(label_for(json.loads(line)))
