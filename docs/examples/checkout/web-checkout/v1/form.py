def order_for(lines):
    return {"address_line": ", ".join(lines)}
