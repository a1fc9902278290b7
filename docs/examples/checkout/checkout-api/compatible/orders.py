def event_for(order):
    """Takes either form and sends both, until clean-up."""
    lines = order["address"]["lines"] if "address" in order else order["address_line"].split(", ")
    return {"address": {"lines": lines}, "address_line": ", ".join(lines)}
