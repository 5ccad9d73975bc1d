"""Storing what a file brings: trials, results, a catalogue or descriptors."""
