from form import order_for

assert order_for(["Dock 4", "Leith"]) == {"address": {"lines": ["Dock 4", "Leith"]}}
