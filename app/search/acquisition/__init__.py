"""What a candidate is worth, as factors that multiply."""
