"""The shapes of answers, for the OpenAPI document. `app.studies.views` builds the answers."""
