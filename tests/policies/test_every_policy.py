"""No built-in policy, and no option of one, goes without a test of what it does."""

import inspect

import pytest

import misreport
from misreport.mechanisms.remedies import KINDS
from tests.policies import (
    test_crowd_labelers,
    test_labelers,
    test_learners,
    test_signaling_learners,
    test_signaling_users,
    test_users,
)

SIDES = {
    misreport.UserPolicy: test_users,
    misreport.LearnerPolicy: test_learners,
    misreport.CrowdPolicy: test_crowd_labelers,
    misreport.LabelerPolicy: test_labelers,
    misreport.SignalingUserPolicy: test_signaling_users,
    misreport.SignalingLearnerPolicy: test_signaling_learners,
}
BUILT_IN = [
    pytest.param(policy, module, id=f"{family.noun} {name}")
    for family, module in SIDES.items()
    for name, policy in family.known().items()
    # The remedies are tested together, in tests/sim/test_remedies.py.
    if policy.built_in and name not in KINDS
]


@pytest.mark.parametrize(("policy", "module"), BUILT_IN)
def test_a_policy_has_a_class_of_tests_that_vary_each_option(policy, module):
    name = "Test" + policy.name.title().replace("-", "")
    members = inspect.getmembers(getattr(module, name, None), inspect.isfunction)
    tests = [member for called, member in members if called.startswith("test_")]
    assert tests, f"add a class {name} to {module.__name__}"
    varied = {argument for test in tests for argument in inspect.signature(test).parameters}
    assert set(policy.options()) <= varied, f"parametrize a test of {name} by each option"
