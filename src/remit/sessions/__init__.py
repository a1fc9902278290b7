"""What is known of sessions between their calls."""
