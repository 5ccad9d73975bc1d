"""Learning from earlier studies: each is summarised once, and aligned with the learner."""

from app.search.transfer.summary import Summary, summarize

__all__ = ["Summary", "summarize"]
