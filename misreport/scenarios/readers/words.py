"""The words and shapes by which cells are recognised."""

import re
import unicodedata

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

ITEM = frozenset({"item", "question", "task", "example", "instance", "image", "document", "email"})
LABELER = frozenset(
    {"labeler", "labeller", "worker", "annotator", "rater", "judge", "coder", "voter", "agent"}
)
LABEL = frozenset({"label", "answer", "response", "rating", "vote", "annotation", "judgment"})
CHOICE = frozenset({"choice", "choices", "class", "category", "sentiment"})
EXPORTED_ITEM = frozenset({"hit", "id"})
VERDICT = frozenset(
    {"truth", "ground truth", "true label", "gold", "majority", "consensus", "actual", "y true"}
)
FOR = frozenset({"for", "yes", "aye", "ayes", "yea", "yeas", "pro", "in favour", "in favor"})
AGAINST = frozenset({"against", "no", "noes", "nay", "nays", "con", "contra", "opposed"})
START = frozenset({"from", "source", "start", "origin"})
END = frozenset({"to", "target", "end", "destination"})
HEADINGS = ITEM | LABELER | LABEL | START | END | {"id", "name", "text", "class", "node", "truth"}

TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|totaal|totale)|sum|summe|gesamt|average|mean")
SUBTOTAL = re.compile(r"\bsub-? ?total|^totals?\b|\btotals?$|zwischensumme")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}|(19|20)\d\d-[01]\d"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}})([ T]\d\d?:.*)?",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """A stored text as it would be read from a text file: unpadded, with one kind of accent."""
    return unicodedata.normalize("NFC", text.strip())


def fold(text: str) -> str:
    """What is left of a word when letter case, width, spacing and a full stop do not count."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return (folded.removesuffix(".") or folded).replace("−", "-").replace("–", "-")


def heading(name: str) -> str:
    """The telling part of a column's name: "worker" of WorkerId, "for" of votes_for."""
    spaced = re.sub(r"[\W_]+", " ", fold(name)).strip()
    return re.sub(r"^(votes|n) | ?(id|name|votes|count|\d)$", "", spaced).strip() or spaced


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")
