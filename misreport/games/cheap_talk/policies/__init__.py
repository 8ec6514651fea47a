"""The policies of cheap talk. Importing this package registers them."""

# Listed in this order everywhere: the fixed rules, those that learn, and then the remedies.
from misreport.games.cheap_talk.policies import users, user_learning, learners  # noqa: F401, I001
from misreport.agents.policies.remedies import add_remedies
from misreport.games.cheap_talk.policies.base import LearnerPolicy

add_remedies(LearnerPolicy)
