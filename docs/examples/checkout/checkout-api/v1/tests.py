from orders import event_for

assert event_for({"address_line": "Dock 4, Leith"}) == {"address_line": "Dock 4, Leith"}
