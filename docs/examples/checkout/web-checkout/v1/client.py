"""Places one order: client.py URL LINE..."""

import json
import sys
from urllib.request import urlopen

from form import order_for

url, *lines = sys.argv[1:]
urlopen(url, json.dumps(order_for(lines)).encode(), timeout=30).close()
