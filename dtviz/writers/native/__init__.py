"""The writers of YAML and JSON, which hold the same document."""
