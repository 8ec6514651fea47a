"""The words and shapes by which cells are recognised."""

import re
import unicodedata
from collections.abc import Collection

from misreport.base.errors import listing

# These stand for a missing number or label, but may be somebody's name or a country's code.
NOT_AVAILABLE = frozenset({"na", "n/a", "n.a", "#n/a", "<na>", "nan", "nat", "null"})

# Spellings of one and the same answer, which a column may mix.
YES = frozenset({"yes", "y", "true", "t", "1"})
NO = frozenset({"no", "n", "false", "f", "0"})
POSITIVE = YES | {
    *("+", "positive", "pos", "p", "spam", "approved", "approve", "accepted", "accept"),
    *("granted", "pass", "passed", "good", "for", "agree", "relevant", "ja", "oui", "sí", "wahr"),
}
NEGATIVE = NO | {
    *("-", "-1", "negative", "neg", "ham", "not spam", "denied", "deny", "rejected", "reject"),
    *("declined", "refused", "not approved", "fail", "failed", "bad", "against", "disagree"),
    *("irrelevant", "nein", "non", "falsch"),
}


def spelt(cell: object) -> str:
    """A cell as a text file would have it: unpadded, with one kind of accent, and 7 for 7.0."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    text = str(cell.tolist() if hasattr(cell, "tolist") else cell)
    return text.removesuffix(".0").removesuffix(" 00:00:00")


def fold(text: str) -> str:
    """What is left of a word when letter case, width, spacing and a full stop do not count."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return (folded.removesuffix(".") or folded).replace("−", "-").replace("–", "-")


def heading(name: str) -> str:
    """The telling part of a column's name: "worker" of WorkerId, "for" of votes_for."""
    spaced = re.sub(r"[\W_]+", " ", fold(name)).strip()
    return re.sub(r"^(votes|n) | ?(id|name|votes|count)$", "", spaced).strip() or spaced


def spaced(name: str) -> str:
    """The words of a column's name: "final answer" of FinalAnswer or final_answer."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def rows(numbers: Collection[int]) -> str:
    noun = {0: "no row", 1: "row"}.get(len(numbers), "rows")
    return f"{noun} {listing(numbers)}".strip()
