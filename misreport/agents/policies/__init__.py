"""Policies decide for a whole cohort at once. Importing this package registers them."""

# Listed in this order everywhere: the fixed rules, then those that learn.
from misreport.agents.policies import users, user_learning  # noqa: F401, I001
from misreport.agents.policies import learners, remedies, labelers, labeler_learning  # noqa: F401
from misreport.agents.policies.base import (
    LabelerPolicy,
    LearnerPolicy,
    Policy,
    ReporterPolicy,
    UserPolicy,
)

__all__ = ["LabelerPolicy", "LearnerPolicy", "Policy", "ReporterPolicy", "UserPolicy"]
