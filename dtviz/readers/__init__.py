"""Readers: another form of a tree in, an `Ensemble` out."""
