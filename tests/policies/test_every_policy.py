"""No built-in policy, and no option of one, goes without a test of what it does."""

import inspect

import pytest

import misreport
from tests.policies import test_labelers, test_learners, test_users

SIDES = {
    misreport.UserPolicy: test_users,
    misreport.LearnerPolicy: test_learners,
    misreport.LabelerPolicy: test_labelers,
}
BUILT_IN = [
    pytest.param(policy, module, id=f"{family.noun} {name}")
    for family, module in SIDES.items()
    for name, policy in family.known().items()
    if policy.__module__.startswith("misreport.")
]


@pytest.mark.parametrize(("policy", "module"), BUILT_IN)
def test_a_policy_has_a_class_of_tests_that_vary_each_option(policy, module):
    name = "Test" + policy.name.title().replace("-", "")
    members = inspect.getmembers(getattr(module, name, None), inspect.isfunction)
    tests = [member for called, member in members if called.startswith("test_")]
    assert tests, f"add a class {name} to {module.__name__}"
    varied = {argument for test in tests for argument in inspect.signature(test).parameters}
    assert set(policy.options()) <= varied, f"parametrize a test of {name} by each option"
