"""A study as a file to download."""
