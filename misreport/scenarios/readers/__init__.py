"""Readers for users' files. Each takes bytes, and either reads them right or says why it cannot."""
