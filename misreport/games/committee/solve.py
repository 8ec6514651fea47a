"""What each mechanism makes of truthful reports."""

import numpy as np

from misreport.base.game import Command
from misreport.games.committee.figure_data import figure_data
from misreport.games.committee.model import CommitteeModel
from misreport.games.committee.schema import CommitteeScenario
from misreport.games.committee.scoring import RoundOutcome
from misreport.games.committee.solution import (
    CommitteeSolution,
    LikelyChoice,
    SampleSizes,
    TruthfulOutcome,
)
from misreport.mechanisms.classification import sampling
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.sim.building import opened
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import means_of
from misreport.sim.results import Answer

LISTED_CONCEPTS = 5
SAMPLES_TRIED = 200
LARGEST_SAMPLE = 2**20  # that is tried


def solve(scenario: CommitteeScenario) -> Answer:
    with opened(scenario) as model:
        solution, truth = _solution(model), model.truth
        likeliest = model.committee.mechanism.decide(truth).merged().concepts[0]
        sketch = {"committee": figure_data(model.profile, truth, truth, likeliest)}
        return Answer(solution, model.remarks_facing(scenario.mechanisms()), sketch)


SOLVE = Command(solve, CommitteeSolution)


def _solution(model: CommitteeModel) -> CommitteeSolution:
    truth, gold = model.truth, model.electorate.population.gold
    rules = {name: model.setting.create_mechanism(name) for name in model.setting.mechanisms()}
    return CommitteeSolution(
        players=players_of(model.setting),
        agents=len(truth.weights),
        items=model.width,
        **model.background(),
        generated=model.electorate.population.random,
        optimal_risk=truth.risk(truth.best),
        optimal_concept=truth.concepts.describe(truth.best),
        mechanisms={
            name: _mechanism(model, RoundOutcome(truth, truth, truth, rule, gold=gold))
            for name, rule in rules.items()
        },
        sampling=_sample_sizes(model) if model.setting.sampling and truth.concepts.exact else None,
    )


def _mechanism(model: CommitteeModel, outcome: RoundOutcome) -> TruthfulOutcome:
    truth, rule, lottery = outcome.truth, outcome.mechanism, outcome.lottery.merged()
    kept = ("risk", "fitted_risk", "ratio", "bound", "excess_risk", "accuracy")
    listed = zip(lottery.concepts[:LISTED_CONCEPTS], lottery.chances, strict=False)
    return TruthfulOutcome(
        **{name: outcome.metrics[name] for name in kept if name in outcome.metrics},
        **means_of(model.held_out(outcome.lottery.mean)),
        realizable_bound=rule.realizable_bound(truth) if truth.is_bounded else np.nan,
        theorem=rule.theorem if truth.concepts.exact else None,
        lottery=[LikelyChoice(truth.concepts.describe(c), p) for c, p in listed],
    )


def _sample_sizes(model: CommitteeModel) -> SampleSizes:
    section, truth = model.setting.sampling, model.truth
    assert section is not None
    agents, epsilon, dimension = len(truth.weights), section.epsilon, truth.concepts.vc_dimension
    if model.setting.game == "vote":
        theorems = {"Theorem 3.7": sampling.vote_sample_size(agents, epsilon)}
    else:
        theorems = {
            "Lemma B.12, ε-truthful": sampling.truthful_sample_size(agents, epsilon, dimension),
            "Theorem 4.11, purely rational": sampling.rational_sample_size(epsilon, dimension),
        }
    enough = _smallest_sufficient_sample(
        model.committee.mechanism, truth, epsilon, model.streams.sampling
    )
    return SampleSizes(section.size, epsilon, model.setting.mechanism, dimension, theorems, enough)


def _smallest_sufficient_sample(
    rule: Mechanism, truth: Poll, epsilon: float, rng: np.random.Generator
) -> int | None:
    """The first power of two at which honest samples come within ε of the whole population's risk,
    with two standard errors to spare."""
    allowed, size = truth.risk(rule.decide(truth).mean) + epsilon, 1
    while size <= LARGEST_SAMPLE:
        polls = (sampling.sample_poll(truth, size, rng) for _ in range(SAMPLES_TRIED))
        risks = np.array([truth.risk(rule.decide(poll).mean) for poll in polls])
        if risks.mean() + 2 * risks.std() / np.sqrt(SAMPLES_TRIED) <= allowed:
            return size
        size *= 2
    return None
