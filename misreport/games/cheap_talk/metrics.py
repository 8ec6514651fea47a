"""What a round of cheap talk is measured by."""

from misreport.base.metrics import Metric

SQUARED = "−distance²"
METRICS = {
    "user_utility": Metric(
        "User utility", SQUARED, "How near the deployed model is to the one its user wants.", 1
    ),
    "learner_utility": Metric(
        "Learner utility",
        SQUARED,
        "How near the deployed model is to the one its learner wants.",
        1,
    ),
    "information": Metric(
        "Information",
        "% of variance",
        "The share of the loss from ignoring reports that the learner avoids.",
        1,
        references={"solver_information": "the solver's equilibrium"},
    ),
    "approval_rate": Metric(
        "Approval rate", "% of rows", "Rows that are approved, of those unseen in training."
    ),
    "profit": Metric(
        "Profit", "per application", "The gains less the losses on approved rows, over all rows.", 1
    ),
    "bad_rate": Metric("Bad rate", "% of approved", "Approved rows that turn out bad."),
    "extra_approvals": Metric(
        "Extra approvals", "% of rows", "Approved, though the supplier's honest model refuses them."
    ),
    "extra_bad_rate": Metric("Bad among extra", "% of extra", "Extra approvals that turn out bad."),
    "prediction": Metric("Mean prediction", "target", "On rows unseen in training."),
    "rmse": Metric("Prediction error", "target, RMS", "On rows unseen in training.", -1),
    "user_regret": Metric(
        "User regret",
        "distance²",
        "What a user would gain by its best report; 0 is stable.",
        -1,
        is_regret=True,
    ),
    "learner_regret": Metric(
        "Learner regret",
        "distance²",
        "What a better reading of the reports would gain: an estimate.",
        -1,
        is_regret=True,
    ),
    "distance": Metric(
        "Distance from equilibrium", "prior sd", "The RMS gap to the solver's deployed models."
    ),
    "check_rate": Metric("Check rate", "% of reports", "Reports that the learner pays to check."),
    "accuracy": Metric("Accuracy", "% right", "Against true labels that no player used.", 1),
}
