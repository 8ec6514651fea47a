"""What a round of signaling is measured by."""

from misreport.sim.metrics import Metric

METRICS = {
    "learner_utility": Metric(
        "Learner utility", "payoff", "Its mean payoff, less the cost of any checks.", 1
    ),
    "user_utility": Metric(
        "User utility", "payoff", "Its mean payoff, less the cost of its message and any fine.", 1
    ),
    "information": Metric(
        "Information",
        "% of its worth",
        "The share that the learner gets of what the truth would add to ignoring the messages.",
        1,
    ),
    "honesty": Metric("Honesty", "% of messages", "Messages that are the type's truthful one."),
    "message_cost": Metric("Message cost", "payoff", "What a user pays to send its message."),
    "check_rate": Metric("Check rate", "% of reports", "Reports that the learner pays to check."),
    "user_regret": Metric(
        "User regret", "payoff", "What a user would gain by its best message; 0 is stable.", -1
    ),
}
