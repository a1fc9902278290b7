from form import order_for

assert order_for(["Dock 4", "Leith"]) == {"address_line": "Dock 4, Leith"}
