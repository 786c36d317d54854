"""Flags that commands share. Each defaults to None, so that the one default lives in Python."""
