"""Contracts: the rules that builders share, their approval, proposals and review."""
