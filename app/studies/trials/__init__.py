"""A trial's life: asking, leasing, progress and results."""
