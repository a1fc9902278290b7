def label_for(event):
    return event["address_line"].upper()
