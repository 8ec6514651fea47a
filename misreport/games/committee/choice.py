"""The concept that the last round's lottery drew."""

from dataclasses import dataclass

from misreport.base.errors import counted
from misreport.base.metrics import percent


@dataclass(frozen=True)
class Choice:
    """`unlabelled` counts the items that its dictator gave no label, where labels are sparse."""

    concept: str
    chance: float
    dictator: str | None
    risk: float
    unlabelled: int | None
    accuracy: float | None

    @property
    def in_words(self) -> str:
        how = f" with chance {percent(self.chance)}" if self.chance < 1 else ""
        how += f", dictated by {self.dictator}" if self.dictator else ""
        if self.unlabelled:
            how += f", who gave no label to {counted(self.unlabelled, 'item')}"
        right = "" if self.accuracy is None else f" It is {percent(self.accuracy)} accurate."
        return f"The last round chose “{self.concept}”{how}.{right}"
