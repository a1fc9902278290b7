"""The gate: the full check, run once, on one exact tree, in a private checkout."""
