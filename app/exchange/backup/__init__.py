"""The JSON export: a whole study, written and restored."""
