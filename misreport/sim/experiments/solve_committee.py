"""What each mechanism makes of truthful reports, in figures, sentences and tables."""

from typing import Any

import numpy as np

from misreport.mechanisms.classification import sampling
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.sim.experiments.run_text import ratio_words
from misreport.sim.metrics import MISSING, counted, figure, known, percent
from misreport.sim.models import CommitteeModel
from misreport.sim.models.scoring import Outcome
from misreport.sim.results import Panel

Summary = dict[str, Any]
LISTED_CONCEPTS = 5
SAMPLES_TRIED, LARGEST_SAMPLE = 200, 2**20


def figures(model: CommitteeModel) -> Summary:
    truth, gold = model.truth, model.electorate.population.gold
    solved = {
        "agents": len(truth.weights),
        "items": model.width,
        "generated": model.electorate.population.random,
        "optimal_risk": truth.risk(truth.best),
        "optimal_concept": truth.concepts.describe(truth.best),
        "mechanisms": {
            name: _mechanism(Outcome(truth, truth, truth, Mechanism.create(name), gold=gold))
            for name in model.setting.mechanisms()
        },
    }
    if model.setting.sampling is not None:
        solved["sampling"] = _sample_sizes(model)
    return solved


def _mechanism(outcome: Outcome) -> Summary:
    truth, rule, lottery = outcome.truth, outcome.mechanism, outcome.lottery.merged()
    kept = ("risk", "ratio", "bound", "excess_risk", "accuracy")
    listed = zip(lottery.concepts[:LISTED_CONCEPTS], lottery.chances, strict=False)
    return {
        **{name: outcome.metrics[name] for name in kept if name in outcome.metrics},
        "realizable_bound": rule.realizable_bound(truth),
        "theorem": rule.theorem,
        "lottery": [{"concept": truth.concepts.describe(c), "chance": p} for c, p in listed],
    }


def _sample_sizes(model: CommitteeModel) -> Summary:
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
    enough = _enough(model.committee.mechanism, truth, epsilon, model.streams.nature)
    about = {"size": section.size, "epsilon": epsilon, "mechanism": model.setting.mechanism}
    return {**about, "vc_dimension": dimension, "theorems": theorems, "enough": enough}


def _enough(rule: Mechanism, truth: Poll, epsilon: float, rng: np.random.Generator) -> int | None:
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


def findings(summary: Summary) -> list[str]:
    where = "On this draw of" if summary["generated"] else "For these"
    found = [
        f"{where} {counted(summary['agents'], 'agent')}, the best choice is "
        f"“{summary['optimal_concept']}”, with risk {figure(summary['optimal_risk'])}. "
        "erm finds it if everyone is truthful."
    ]
    proved = {name: rule for name, rule in summary["mechanisms"].items() if rule["theorem"]}
    name = min(proved, key=lambda name: proved[name]["risk"])
    bound = proved[name]["bound"]
    found.append(
        f"Of the strategyproof mechanisms {name} does best here: its risk is "
        f"{ratio_words(proved[name]['ratio'])}"
        + (f", and never over {figure(bound)} times it." if known(bound) else ".")
    )
    if sizes := summary.get("sampling"):
        enough = f"{sizes['enough']:,}" if sizes["enough"] else f"over {LARGEST_SAMPLE:,}"
        found.append(
            f"For ε = {sizes['epsilon']:g} the theorems ask for at least "
            f"{min(sizes['theorems'].values()):,} samples; in simulation {enough} bring "
            f"{sizes['mechanism']} within ε of its risk on the whole population."
        )
    return found


def panels(summary: Summary) -> list[Panel]:
    rules = summary["mechanisms"]
    scored = "accuracy" in rules["erm"]
    rows = [
        (
            name,
            *(figure(rule[key]) for key in ("risk", "ratio", "bound")),
            *([percent(rule["accuracy"])] if scored else []),
            percent(rule["lottery"][0]["chance"]),
            rule["lottery"][0]["concept"],
        )
        for name, rule in rules.items()
    ]
    columns = (
        "Mechanism",
        "Risk",
        "Ratio",
        "Bound",
        *["Accuracy"] * scored,
        "Chance",
        "Likeliest choice",
    )
    note = "Exact expectations over each lottery. The bound is the worst ratio for these weights."
    made = [Panel("Under truthful reports", columns, rows, note, (0, len(columns) - 1))]
    if sizes := summary.get("sampling"):
        needed = {
            **sizes["theorems"],
            "Enough in simulation": sizes["enough"],
            "This scenario": sizes["size"],
        }
        listed = [(source, f"{size:,}" if size else MISSING) for source, size in needed.items()]
        note = "Sizes that rest on the VC dimension omit constants, so they are indicative."
        made.append(
            Panel(f"Sample sizes for ε = {sizes['epsilon']:g}", ("Source", "Size"), listed, note)
        )
    return made
