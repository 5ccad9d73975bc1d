"""Where candidates come from: anywhere in the allowed space, or only from a catalogue."""

from app.search.candidates.catalogue import Catalogue
from app.search.candidates.source import CandidateSource

__all__ = ["CandidateSource", "Catalogue"]
