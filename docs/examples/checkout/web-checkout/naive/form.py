def order_for(lines):
    return {"address": {"lines": lines}}
