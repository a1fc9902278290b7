from orders import event_for

NEW = {"address": {"lines": ["Dock 4", "Leith"]}}

assert event_for(NEW) == NEW
