"""The client of Quantiler, a service that optimizes expensive experiments.

The names below, `quantiler.optuna.QuantilerSampler`, `quantiler.ray.QuantilerSearch` and
`quantiler.sklearn.QuantilerSearchCV` are the whole public interface. Whatever starts with an
underscore may change.
"""

from quantiler._errors import (
    AccessDenied,
    Conflict,
    Exhausted,
    Invalid,
    NotFound,
    Paused,
    QuantilerError,
    TooManyFailures,
    TrialStopped,
    Unavailable,
)
from quantiler._server import (
    create_study,
    infer_definition,
    list_studies,
    load_study,
    read_descriptors,
    restore_study,
    server_status,
    undelete_study,
)
from quantiler._study import Study, compare
from quantiler._trial import Trial

__all__ = [
    "AccessDenied",
    "Conflict",
    "Exhausted",
    "Invalid",
    "NotFound",
    "Paused",
    "QuantilerError",
    "Study",
    "TooManyFailures",
    "Trial",
    "TrialStopped",
    "Unavailable",
    "compare",
    "create_study",
    "infer_definition",
    "list_studies",
    "load_study",
    "read_descriptors",
    "restore_study",
    "server_status",
    "undelete_study",
]
