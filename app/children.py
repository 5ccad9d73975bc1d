"""Commands of this program that it starts itself, and that answer on their standard output."""

import os
import subprocess
import sys

from app.portable import child_options

Child = subprocess.Popen[bytes]


def start_child(*arguments: str) -> Child:
    # -P: the user's folder may hold a package of its own named `app`.
    command = [sys.executable, "-P", "-m", "app.cli", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, **child_options())


def pipe_to_parent() -> int:
    """In the child. Whatever else is printed from now on goes to the log."""
    pipe = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return pipe
