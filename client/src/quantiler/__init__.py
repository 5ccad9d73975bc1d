"""The client of Quantiler, a service that optimizes expensive experiments.

The public interface is the names below, and the adapters in `quantiler.optuna`, `quantiler.ray` and
`quantiler.sklearn`. Whatever starts with an underscore may change.
"""

from quantiler._errors import (
    AccessDenied,
    Conflict,
    Exhausted,
    Invalid,
    InvalidParameter,
    InvalidResult,
    NoBestTrial,
    NotFound,
    Paused,
    QuantilerError,
    TooManyFailures,
    TrialStopped,
    Unavailable,
)
from quantiler._parameters import Bool, Categorical, Float, Int, Ordinal
from quantiler._studies import (
    compare,
    create_study,
    designs,
    infer_definition,
    list_studies,
    load_study,
    open_dashboard,
    read_descriptors,
    restore_study,
    server_status,
    undelete_study,
)
from quantiler._study import Study
from quantiler._trial import Trial

__all__ = [
    "AccessDenied",
    "Bool",
    "Categorical",
    "Conflict",
    "Exhausted",
    "Float",
    "Int",
    "Invalid",
    "InvalidParameter",
    "InvalidResult",
    "NoBestTrial",
    "NotFound",
    "Ordinal",
    "Paused",
    "QuantilerError",
    "Study",
    "TooManyFailures",
    "Trial",
    "TrialStopped",
    "Unavailable",
    "compare",
    "create_study",
    "designs",
    "infer_definition",
    "list_studies",
    "load_study",
    "open_dashboard",
    "read_descriptors",
    "restore_study",
    "server_status",
    "undelete_study",
]
