"""SQL: one expression that scores a row, or a whole SELECT."""
