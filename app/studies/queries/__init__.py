"""What can be read from a study. Nothing here changes a trial."""
