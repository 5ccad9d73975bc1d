"""What a heavy study costs a small one on the same server."""
