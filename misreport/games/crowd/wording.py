"""Phrases that the commands of a crowd share."""

from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.sim.findings import glossed, plain_name


def introduced(mechanism: str) -> str:
    return glossed(mechanism, plain_name(Aggregator, mechanism))
