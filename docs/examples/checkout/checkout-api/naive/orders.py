def event_for(order):
    return {"address": {"lines": order["address"]["lines"]}}
