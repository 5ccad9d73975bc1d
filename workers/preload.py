"""Imported by the server that fit processes are forked from, so that they start at once."""

from importlib import import_module

from workers.processes import load_libraries

load_libraries()
import_module("workers.fit_job")
import_module("app.storage.postgres")
