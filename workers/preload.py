"""Imported by the server that fit processes are forked from, so that they start at once."""

from importlib import import_module

from workers.fit_process import load_lightgbm

load_lightgbm()
import_module("app.storage.postgres")
