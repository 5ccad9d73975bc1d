"""What a study's model says beyond the next point: importance, the best, and the outlook."""

from app.search.analysis.analysis import Analysis, analyze
from app.search.analysis.estimates import Leader
from app.search.analysis.outlook import forecast_gain

__all__ = ["Analysis", "Leader", "analyze", "forecast_gain"]
