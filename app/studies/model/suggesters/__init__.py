"""What chooses a study's points. Nothing is fitted here."""

from app.studies.context import StudyContext
from app.studies.model.suggesters.bandit import BanditSuggester
from app.studies.model.suggesters.base import Suggester
from app.studies.model.suggesters.ranking import RankingSuggester


def suggester_of(study: StudyContext) -> Suggester:
    if strategy := study.compiled.bandit:
        return BanditSuggester(study, strategy)
    return RankingSuggester(study)
