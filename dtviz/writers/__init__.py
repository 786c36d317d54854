"""Writers: an `Ensemble` in, text or bytes out."""
