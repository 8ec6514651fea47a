"""The vote and labeling games. Importing this package registers the built-in mechanisms."""

# Listed in this order everywhere: the paper's mechanisms first.
from misreport.mechanisms.classification import rules, optimal  # noqa: F401, I001
