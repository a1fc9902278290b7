from labels import label_for

assert label_for({"address": {"lines": ["Dock 4", "Leith"]}}) == "DOCK 4, LEITH"
assert label_for({"address_line": "Dock 4, Leith"}) == "DOCK 4, LEITH"
