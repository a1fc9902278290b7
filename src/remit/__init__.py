"""Remit lets many coding agents share one git working tree."""
