"""The warm process: it has done remit's imports already, so that a hook need not.

It is only an accelerator. It runs the very programs that would run without it, on the caller's
environment, directory and input, and whenever it fails the caller runs them itself.
"""
