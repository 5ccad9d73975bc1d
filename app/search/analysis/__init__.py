"""What the results say about the whole space, whichever strategy gathered them."""

from app.search.analysis.description import Analysis, HeldOut, Prediction
from app.search.analysis.fitting import describe
from app.search.analysis.leaders import Leader

__all__ = ["Analysis", "HeldOut", "Leader", "Prediction", "describe"]
