"""The `quantiler-server` command."""

import gc
import os
import sys


def main() -> None:
    """Run the command that the arguments name."""
    # Before NumPy loads. Fits are small, so more threads would only fight over the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    # By default, collecting garbage is a quarter of a start.
    gc.set_threshold(20_000)
    from app.domain.errors import QuantilerError

    try:
        from app.cli.commands import commands

        commands(prog_name="quantiler-server")
    except KeyboardInterrupt:
        sys.exit(130)
    except QuantilerError as error:
        sys.exit(f"quantiler-server: {error.detail}")
