"""Separate random streams from one seed, so that one side's play never shifts another's draws."""

import numpy as np

from misreport.scenarios.schema import Scenario


class Streams:
    def __init__(self, seed: int) -> None:
        # New streams go at the end: the order fixes every seeded result.
        streams = np.random.default_rng(seed).spawn(9)
        self.nature, self.channel, self.policies, self.social = streams[:4]
        self.setup, self.feedback, self.matching, self.network, self.sampling = streams[4:]


def replication_seed(seed: int, replication: int) -> int:
    """The first replication is the plain run. Seeds stay below 2⁵³, which JSON holds exactly."""
    if not replication:
        return seed
    return int(np.random.SeedSequence([seed, replication]).generate_state(1, np.uint64)[0]) >> 11


def replicated(scenario: Scenario, replication: int) -> Scenario:
    return scenario.model_copy(update={"seed": replication_seed(scenario.seed, replication)})
