def event_for(order):
    return {"address_line": order["address_line"]}
