"""A vote or a labeling as a stage, with its exact searches and its theorems."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice, product

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.mechanisms.classification.concepts.base import among, as_report
from misreport.mechanisms.classification.mechanism import Mechanism, promising_reports
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.rules import Dictatorship, Erm
from misreport.mechanisms.incentives.spaces import Between
from misreport.mechanisms.incentives.stage import GAIN, Attempt, Stage

BATCH = 20_000  # labels of the joint reports that are tried together


class PollStage(Stage):
    """The mechanism is given `honest`, which may be a sample. Losses are against `truth`."""

    def __init__(self, mechanism: Mechanism, truth: Poll, honest: Poll) -> None:
        super().__init__(Between(0, 1), honest.reports, self._utilities_of)
        self.mechanism, self.truth, self.honest = mechanism, truth, honest
        self.weights, self.tolerance = truth.weights, np.full(len(truth.weights), GAIN)

    def _utilities_of(self, reports: Array) -> Array:
        poll = self.honest
        if reports is not poll.reports:
            poll = Poll(poll.concepts, reports, poll.weights)
        return -self.truth.costs.of(self.mechanism.decide(poll).mean)

    def theorem(self, size: int) -> str | None:
        if self.honest is not self.truth or not self.truth.concepts.exact:
            return None
        return self.mechanism.theorem if size == 1 else self.mechanism.group_theorem

    def hopeful(self) -> Array:
        truth = self.truth
        least = truth.costs.of(truth.favourites) if truth.concepts.exact else 0.0
        return np.flatnonzero(-self.before > least + GAIN)

    def attempts(self, size: int, budget: int) -> tuple[Iterable[Attempt], bool]:
        """A mechanism finds the best responses of all lone labelers at once."""
        if size > 1:
            return super().attempts(size, budget)
        # Where each report tried is a model trained, the budget may not reach every labeler.
        lies, count = self.honest.concepts.lies_tried, len(self.before)
        asked = spread(count, budget // lies if lies else count)
        best = self.mechanism.best_responses(self.honest, asked, self.truth.costs[asked])
        pays = -best.losses > self.before[asked] + GAIN
        # A dictator's exact response rests on the theorem's own argument, so it is no second proof.
        is_dictated = type(self.mechanism).best_responses is Dictatorship.best_responses
        complete = best.exact and not (is_dictated and self.theorem(1))
        each = zip(asked[:, None], best.reports[:, None], pays, strict=True)
        attempts = (Attempt(one, sent if paid else None, complete) for one, sent, paid in each)
        return attempts, len(asked) == count

    def attempt(self, agents: Array, most: int, sampled: int, rng: np.random.Generator) -> Attempt:
        """The first joint report that pays each of them."""
        tried, complete = self._joint_reports(agents, most)
        wishes, losses = self.truth.costs[agents], -self.before[agents]
        while batch := list(islice(tried, max(1, BATCH // self.reports[agents].size))):
            after = wishes.offset + self._outcomes(agents, batch) @ wishes.slope.T
            if len(paying := np.flatnonzero((losses - after).min(axis=1) > GAIN)):
                return Attempt(agents, batch[paying[0]], complete)
        return Attempt(agents, None, complete)

    def _outcomes(self, members: Array, tried: list[Array]) -> Array:
        """The mean concept under each joint report."""
        mechanism, honest = self.mechanism, self.honest
        if type(mechanism).decide is not Dictatorship.decide:
            return np.array([mechanism.decide(honest.replacing(members, r)).mean for r in tried])
        # A dictator's report changes only its own part of the lottery, so the changes add up.
        before, joint = mechanism.decide(honest).mean, np.array(tried)
        alone = mechanism.outcomes(honest, np.tile(members, len(joint)), np.concatenate(tried))
        return before + (alone.reshape(joint.shape) - before).sum(axis=1)

    def _joint_reports(self, members: Array, most: int) -> tuple[Iterator[Array], bool]:
        """At most `most` joint reports to try, and whether they cover all that could matter."""
        honest, like = self.honest, self.reports[members]
        concepts = honest.concepts.all_concepts(most)
        # Only under exact minimising are concepts all the reports that need trying.
        rule = type(self.mechanism).decide if honest.concepts.exact else None
        if rule is Erm.decide and concepts is not None:
            # A coalition that can make a concept win can do so by all reporting it.
            return (as_report(concept, like) for concept in concepts), True
        if rule is Dictatorship.decide:
            choices = [concepts] * len(members)
        else:
            pairs = zip(members, like, strict=True)
            choices = [honest.concepts.all_reports(member, row, most) for member, row in pairs]
        listed = [choice for choice in choices if choice is not None]
        if len(listed) == len(members) and math.prod(map(len, listed)) <= most:
            covered = rule is Dictatorship.decide or all(map(among, like, listed))
            return (as_report(np.array(joint), like) for joint in product(*listed)), covered
        promising = promising_reports(self.mechanism, honest, self.truth.costs[members], most)
        return (as_report(concept, like) for concept in promising[:most]), False
