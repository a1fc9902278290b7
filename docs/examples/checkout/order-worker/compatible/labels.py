def label_for(event):
    lines = event["address"]["lines"] if "address" in event else [event["address_line"]]
    return ", ".join(lines).upper()
