"""A study's model: when it is refitted, and how it is published and read."""
