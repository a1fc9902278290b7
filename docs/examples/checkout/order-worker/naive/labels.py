def label_for(event):
    return ", ".join(event["address"]["lines"]).upper()
