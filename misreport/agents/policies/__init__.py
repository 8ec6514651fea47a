"""What policies have in common, and those that suit any game."""

from misreport.agents.policies import common  # noqa: F401
