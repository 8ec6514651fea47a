"""Scenario files, the readers of users' tables, and the generators of populations."""
