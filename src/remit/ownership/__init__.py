"""Who owns which path: allowlists, the settings beside them, and the proof that none overlap."""
