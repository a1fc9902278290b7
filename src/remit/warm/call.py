"""What hooks run: `python -EPS call.py PROGRAM ARGUMENT...`.

A script is compiled anew each time, so all else is in a module. That is loaded by its path:
searching for it, like importing `site`, would take longer than the call.
"""

import sys
from _frozen_importlib_external import SourceFileLoader

client = type(sys)("client")
client.__file__ = __file__.removesuffix("call.py") + "client.py"
SourceFileLoader("client", client.__file__).exec_module(client)
client.main(*sys.argv[1:])
