"""The worker: it shares its time between studies, and has child processes fit their models."""
