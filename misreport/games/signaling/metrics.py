"""What a round of signaling is measured by."""

from misreport.base.metrics import Metric

NEAR = 0.02  # in information, between a pair and an equilibrium
EQUILIBRIA = {
    "best_information": "the best equilibrium",
    "second_best_information": "the second best",
    "babbling_information": "babbling",
}
OF_PAIRS = {
    "learned_information": Metric(
        "Learned information",
        "% of the truth's worth",
        "The information that a pair's chances give exactly, with no error from one round's draws.",
        1,
        references=EQUILIBRIA,
    ),
    "near_best": Metric(
        "Near the best",
        "% of pairs",
        "Pairs whose information is within 2 points of the learner's best pure equilibrium's.",
        subject="The share near the best equilibrium",
    ),
    "near_second_best": Metric(
        "Near the second best",
        "% of pairs",
        "Other pairs whose information is within 2 points of the next best equilibrium's.",
        subject="The share near the second best",
    ),
}
METRICS = {
    "learner_utility": Metric(
        "Learner utility", "payoff", "Its mean payoff, less the cost of any checks.", 1
    ),
    "user_utility": Metric(
        "User utility", "payoff", "Its mean payoff, less the cost of its message and any fine.", 1
    ),
    "information": Metric(
        "Information",
        "% of the truth's worth",
        "The share that the learner gets of what the truth would add to ignoring the messages.",
        1,
    ),
    "information_gained": Metric(
        "Gain from the messages",
        "payoff",
        "What the learner's actions earn beyond ignoring the messages. Below 0, they mislead it.",
        1,
    ),
    "honesty": Metric("Honesty", "% of messages", "Messages that are the type's truthful one."),
    "message_cost": Metric("Message cost", "payoff", "What a user pays to send its message."),
    "check_rate": Metric("Check rate", "% of reports", "Reports that the learner pays to check."),
    "user_regret": Metric(
        "User regret",
        "payoff",
        "What a user would gain by its best message; 0 is stable.",
        -1,
        is_regret=True,
    ),
    **OF_PAIRS,
}
