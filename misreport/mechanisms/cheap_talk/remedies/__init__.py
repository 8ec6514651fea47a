"""The rules that a learner can adopt in cheap talk, and how each is found."""
