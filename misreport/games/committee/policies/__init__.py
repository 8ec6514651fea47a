"""The policies of labelers. Importing this package registers them."""

# Listed in this order everywhere: the fixed rules, then those that learn.
from misreport.games.committee.policies import labelers, labeler_learning  # noqa: F401, I001
