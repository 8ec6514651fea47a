"""Managers who label the same emails, and disagree about one topic a department."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.ranges import Count, Share
from misreport.games.committee.generators.base import Generator, check_size
from misreport.games.committee.profile import Profile, numbered
from misreport.mechanisms.classification.concepts import Items

OWNED = {
    "Sales": "trade shows",
    "Engineering": "vendor news",
    "Legal": "law seminars",
    "Personnel": "recruiters",
}
AGREED = {"phishing": 0.98, "lotteries": 0.98, "colleagues": 0.02, "invoices": 0.02}
OWNERS_RATE = 0.05
# What generated emails are written with: some words for each topic, and some that all share.
WORDS = (
    "booth expo exhibitor badge keynote venue",
    "release upgrade webinar licence platform roadmap",
    "compliance counsel statute seminar ruling credits",
    "candidate vacancy talent hiring resume salary",
    "password verify suspended login bank urgent",
    "winner jackpot prize claim lucky million",
    "lunch meeting draft agenda slides tomorrow",
    "invoice payment receipt order balance due",
)
SHARED_WORDS = "free offer today please team register account new click week reply thanks"
ON_TOPIC, OFF_TOPIC = 0.35, 0.25  # the shares of an email's words; the rest are shared ones


class Spam(Generator, built_in=True):
    """Each of four departments wants one topic that the others call spam at rate `q`.

    Each manager's rates get N(0, 0.05) added. An email is spam to a manager whose rate exceeds the
    email's one uniform draw, and a share `flip` of labels are slips. Weights are lognormal.
    With `words`, each email has a generated text of that length, which hints at its topic.
    """

    name = "spam"

    def __init__(
        self,
        managers: Count = 12,
        emails: Count = 1000,
        q: Share = 0.6,
        flip: Share = 0.03,
        words: Annotated[int, Field(strict=True, ge=0, le=100)] = 0,
    ) -> None:
        check_size(managers, emails)
        self.concepts = {"kind": "topics"}
        self._department = np.arange(managers) * len(OWNED) // managers
        self._departments = [list(OWNED)[index] for index in self._department]
        numbers = np.arange(managers) - np.searchsorted(self._department, self._department) + 1
        self._names = [
            f"{unit} {number}" for unit, number in zip(self._departments, numbers, strict=True)
        ]
        self._rates = np.tile([q] * len(OWNED) + list(AGREED.values()), (managers, 1))
        self._rates[np.arange(managers), self._department] = OWNERS_RATE
        topics = [*OWNED.values(), *AGREED]
        self._topic, self._flip = np.arange(emails) * len(topics) // emails, flip
        named = [topics[index] for index in self._topic]
        text = _texts(self._topic, words) if words else None
        self._items = Items(numbered("email", emails), text=text, topics=named, positive="spam")

    def use_corpus(self, texts: Sequence[str], labels: Array) -> None:
        """Real messages. Each department wants the spam that has one of spam's commonest words."""
        from sklearn.feature_extraction.text import CountVectorizer

        check_size(len(self._names), len(texts))
        reader = CountVectorizer(
            binary=True, stop_words="english", token_pattern=r"\b[^\W\d]{3,}\b"
        )
        try:
            present = reader.fit_transform(texts)
        except ValueError:
            raise InputError("corpus: its texts hold no words. Check `text`.") from None
        commonest = np.argsort(-(present.T @ labels), kind="stable")[: len(OWNED)]
        has = present[:, commonest].toarray() * labels[:, None]
        plain_spam, plain_ham = len(OWNED), len(OWNED) + 2
        self._topic = np.where(
            has.any(axis=1), has.argmax(axis=1), np.where(labels, plain_spam, plain_ham)
        )
        self._items = Items(numbered("message", len(texts)), text=texts, positive="spam")
        self.concepts, self.gold = {"kind": "keywords"}, labels.astype(float)
        words = zip(OWNED, reader.get_feature_names_out()[commonest], strict=False)
        tastes = ", ".join(f"{department} wants {word!r}" for department, word in words)
        self.notes = [f"The messages are real; the managers' tastes are generated: {tastes}."]

    def draw(self, rng: np.random.Generator) -> Profile:
        rates = self._rates + rng.normal(0, 0.05, self._rates.shape)
        spam = rates.take(self._topic, axis=1) > rng.random(len(self._topic))
        labels = spam ^ (rng.random(spam.shape) < self._flip)
        weights = rng.lognormal(0, 0.5, len(labels))
        return Profile(self._items, labels.astype(float), weights, self._names, self._departments)


def _texts(topics: Array, length: int) -> list[str]:
    """The same in every draw, as the topics are."""
    rng, shape = np.random.default_rng(0), (len(topics), length)
    own, kind = np.array([words.split() for words in WORDS]), rng.random(shape)
    about = np.where(kind < ON_TOPIC, topics[:, None], rng.integers(len(own), size=shape))
    topical = own[about, rng.integers(own.shape[1], size=shape)]
    words = np.where(kind < ON_TOPIC + OFF_TOPIC, topical, rng.choice(SHARED_WORDS.split(), shape))
    return [" ".join(email) for email in words]
