"""Concept classes. Importing this package registers the built-in ones."""

from misreport.mechanisms.classification.concepts import (  # noqa: F401
    classifiers,
    facility,
    judgments,
    keywords,
    line,
    plane,
    pool,
    rankings,
    schedule,
    trained,
)
from misreport.mechanisms.classification.concepts.base import ConceptClass, Costs
from misreport.mechanisms.classification.concepts.items import Items
from misreport.mechanisms.classification.concepts.pool import Decision, Pool

__all__ = ["ConceptClass", "Costs", "Decision", "Items", "Pool"]
