"""Fitted models as JSON values, and back. Trees travel as LightGBM's own text, compressed."""

import base64
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np

from app.search.analysis.failure import Failure
from app.search.analysis.location import Location
from app.search.analysis.outcome import Outcome
from app.search.analysis.warp import Warp
from app.search.arrays import Floats
from app.search.surrogates.boosting import Trees
from app.search.surrogates.kernel import GaussianProcess, Kernel


def pack_array(values: Floats) -> dict[str, Any]:
    """Exact, and able to hold NaN, which JSON is not."""
    return {"shape": values.shape, "data": _squeeze(values.astype("<f8").tobytes())}


def unpack_array(packed: dict[str, Any]) -> Floats:
    return np.frombuffer(_expand(packed["data"]), "<f8").astype(float).reshape(packed["shape"])


def pack_outcome(model: Outcome) -> dict[str, Any]:
    process = model.location.process
    return {
        "warp": asdict(model.warp),
        "kernel": asdict(process.kernel) | {"stretch": pack_array(process.kernel.stretch)},
        "targets": pack_array(process.targets),
        "trees": _pack_trees(model.location.trees),
        "tree_share": model.location.tree_share,
        "spread_trees": _pack_trees(model.spread_trees),
        "errors": pack_array(model.errors),
        "reach": model.reach,
        "floor": model.floor,
        "ceiling": model.ceiling,
    }


def unpack_outcome(packed: dict[str, Any], anchor_features: Floats) -> Outcome:
    kernel = Kernel(**packed["kernel"] | {"stretch": unpack_array(packed["kernel"]["stretch"])})
    process = GaussianProcess(kernel, anchor_features, unpack_array(packed["targets"]))
    return Outcome(
        Warp(**packed["warp"]),
        Location(process, _unpack_trees(packed["trees"]), packed["tree_share"]),
        _unpack_trees(packed["spread_trees"]),
        unpack_array(packed["errors"]),
        packed["reach"],
        packed["floor"],
        packed["ceiling"],
    )


def pack_failure(model: Failure) -> dict[str, Any]:
    return {"rate": model.rate, "trees": _pack_trees(model.trees), "tree_share": model.tree_share}


def unpack_failure(packed: dict[str, Any]) -> Failure:
    return Failure(packed["rate"], _unpack_trees(packed["trees"]), packed["tree_share"])


def _pack_trees(trees: Trees | None) -> str | None:
    return _squeeze(trees.to_text().encode()) if trees else None


def _unpack_trees(text: str | None) -> Trees | None:
    return Trees.from_text(_expand(text).decode()) if text else None


def _squeeze(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 3)).decode()


def _expand(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text))
