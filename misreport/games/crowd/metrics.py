"""What a round of a crowd's labelling is measured by."""

from misreport.base.metrics import Metric

METRICS = {
    "accuracy": Metric(
        "Accuracy", "% right", "On the items with a truth that the mechanism was not given.", 1
    ),
    "model_accuracy": Metric(
        "Model's accuracy",
        "% right",
        "The trained model's, on items that it was not trained on.",
        1,
    ),
    "unchanged": Metric(
        "Unchanged results",
        "% of items",
        "Final labels that are those of the real labels.",
        1,
        "The share of unchanged results",
    ),
    "changed": Metric("Changed labels", "% of labels", "Reports that are not the real label."),
    "effort": Metric("Effort", "% of labels", "Labels for which the item was really looked at."),
    "pay": Metric("Pay", "per label", "What the buyer pays, on average."),
    "labeler_utility": Metric(
        "Labelers' utility",
        "utility",
        "The share of its real labels that are adopted, or with a payment its net pay.",
        1,
    ),
}
