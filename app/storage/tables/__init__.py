"""Former names of `app.storage.schema`."""
