"""Sparse labels from a crowd: aggregating them, paying for them, and looking for lies in them."""

from misreport.mechanisms.crowds import aggregators  # noqa: F401  (registers them)
