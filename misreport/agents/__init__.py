"""The Mesa agents and their policies. Only `players` imports Mesa."""
