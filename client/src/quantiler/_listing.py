"""Lists that a notebook shows as tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quantiler._study import Study
    from quantiler._trial import Trial


class Trials(list["Trial"]):
    def _repr_html_(self) -> str:
        from quantiler._notebook import trials_html

        return trials_html([trial._fields for trial in self])


class Studies(list["Study"]):
    def _repr_html_(self) -> str:
        from quantiler._notebook import studies_html

        return studies_html([study._fields for study in self])
