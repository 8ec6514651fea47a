"""What a reader who knows neither paper needs: how each game works, and what its words mean."""

import re

from misreport.agents.policies import LabelerPolicy, LearnerPolicy, UserPolicy
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.results import Result
from misreport.views.records import is_talk

_COMMITTEE = (
    "Everyone must live with that choice, so a lie can pay by pulling it one's own way. "
    "Results are always judged against the truth, never against the reports."
)
HOW_IT_WORKS = {
    "cheap-talk": (
        "Each user holds private data and reports on it to a learner, who then deploys a model for "
        "that user. The two want slightly different models, and nobody can check a report. So "
        "users are tempted to exaggerate, and a learner who expects this trusts them less. "
        "Results are always judged against the truth, never against the reports."
    ),
    "vote": (
        "Each representative knows how many of its own voters are for and against, and reports a "
        f"head count. A mechanism turns the reports into one yes or no. {_COMMITTEE}"
    ),
    "labeling": (
        "Each labeler has its own view of the right labels, and reports labels. A mechanism turns "
        f"the reports into one classifier, called the concept. {_COMMITTEE}"
    ),
}
_TALK_TERMS = {
    "type": "The model that a user's private data supports: the truth.",
    "bias": "The gap between the model that a user wants and the one that the learner wants.",
    "axis of conflict": "The direction of the bias. In all other directions the two sides agree.",
    "information": "How much of the variation along that axis the learner recovers. 100% is all "
    "of it; 0% is no better than ignoring the reports.",
    "utility": "Minus the loss, the squared distance from the wanted model. 0 is the best.",
    "cell": "A range of types that all send the same report in equilibrium, the play from which "
    "neither side gains by changing.",
}
_COMMITTEE_TERMS = {
    "risk": "How much the choice goes against everyone's true views, on average. Less is better.",
    "ratio": "The risk over the least risk possible, the optimum. 1 is perfect.",
    "bound": "The worst ratio that a mechanism can have when all are truthful, by proof.",
    "strategyproof": "Said of a mechanism under which nobody gains by lying alone.",
}
_REGRET = {"regret": "What an agent could have gained by its best report. At 0, nobody is tempted."}
_ARM = {"arm": "One way of playing the scenario. All arms face the same private data."}


def terms(result: Result) -> dict[str, str]:
    """The game's words, and then the policies and mechanisms that this result names."""
    talk = is_talk(result)
    meanings = (_TALK_TERMS if talk else _COMMITTEE_TERMS) | _REGRET
    meanings |= _ARM if result.command == "compare" else {}
    cells = [cell for panel in result.panels() for row in panel.rows for cell in row[:1]]
    headings = [heading for panel in result.panels() for heading in panel.columns]
    named = set(re.findall(r"[\w-]+", " ".join([*result.findings, *cells, *headings])))
    named -= {"optimal"}  # far more often the adjective than the mechanism
    for family in (UserPolicy, LearnerPolicy) if talk else (Mechanism, LabelerPolicy):
        for name, member in family.known().items():
            if name in named:
                meanings[f"{name} ({family.noun})"] = member.summary().replace("`", "")
    return meanings
