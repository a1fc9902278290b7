from orders import event_for

OLD = {"address_line": "Dock 4, Leith"}
NEW = {"address": {"lines": ["Dock 4", "Leith"]}}

assert event_for(OLD) == event_for(NEW) == OLD | NEW
assert event_for(NEW | {"address_line": "Elsewhere"}) == OLD | NEW
