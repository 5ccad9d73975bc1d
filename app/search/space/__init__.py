"""The search space: encoding, sampling, conditions and constraints.

`Space` is the way in. A constraint's text goes through `parser` and `operands` to become
`expressions`, and `constraints` says what those mean for inactive and measured values. `sampling`
draws valid points, by rejection, `enumeration` or `repair`. `encoders` makes the models' features.
"""

from app.search.space.space import LOW_FIDELITY, Space, space_of

__all__ = ["LOW_FIDELITY", "Space", "space_of"]
