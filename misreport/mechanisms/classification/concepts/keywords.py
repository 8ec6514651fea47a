"""Keyword rules over real text."""

import math
from functools import cached_property
from itertools import combinations
from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.base.ranges import Few
from misreport.mechanisms.classification.concepts.items import Items
from misreport.mechanisms.classification.concepts.keyword_rules import KeywordRules
from misreport.mechanisms.classification.concepts.pool import GeneratedPool


class Keywords(GeneratedPool, built_in=True):
    """Rules "at least m of these keywords", from a vocabulary chosen without seeing any label.

    `words` is the vocabulary, or how many of the commonest words to take (English stop words
    aside). Ties go to fewer keywords, then a lower m, then earlier words.
    """

    name = "keywords"

    def __init__(
        self,
        items: Items,
        words: Few | list[str] = 30,
        per_rule: Annotated[int, Field(ge=1, le=8)] = 3,
    ) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        super().__init__(items)
        if items.text is None:
            raise InputError("this class needs each item's text. Set profile.features.text.")
        if isinstance(words, int):
            reader = CountVectorizer(binary=True, stop_words="english", max_features=words)
        else:
            vocabulary = list(dict.fromkeys(word.lower() for word in words))
            reader = CountVectorizer(binary=True, vocabulary=vocabulary, token_pattern=r"\w+")
            for word in vocabulary:
                if reader.build_analyzer()(word) != [word]:
                    raise InputError(f"words: {word!r} is not one word. Use letters and digits.")
        try:
            self._present = reader.fit_transform(items.text).toarray().astype(np.uint8)
        except ValueError:
            raise InputError("there are no words to make rules from. List `words`.") from None
        self._words = reader.get_feature_names_out()
        sizes = range(1, min(per_rule, len(self._words)) + 1)
        self._count = sum(size * math.comb(len(self._words), size) for size in sizes)
        limits.CONCEPTS.check(self._count, "Lower `words` or `per_rule`.")
        sets = {size: np.array(list(combinations(range(len(self._words)), size))) for size in sizes}
        self._families = [(least, sets[size]) for size in sizes for least in range(1, size + 1)]

    @cached_property
    def catalogue(self) -> KeywordRules:
        patterns, pattern_of_item = np.unique(self._present, axis=0, return_inverse=True)
        limits.POOL.check(self._count * len(patterns), "Lower `words` or `per_rule`.")
        return KeywordRules(self._families, patterns, pattern_of_item.ravel())

    def words(self, index: int) -> str:
        for least, sets in self._families:
            if index < len(sets):
                chosen = ", ".join(self._words[sets[index]])
                return f"{self.items.positive} if at least {least} of: {chosen}"
            index -= len(sets)
        raise IndexError(index)
