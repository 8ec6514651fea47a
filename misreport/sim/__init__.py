"""The Mesa models, their records, and the experiments that run them."""
