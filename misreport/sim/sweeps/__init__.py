"""`sweep`: a grid over scenario keys, times replications, on local cores or a cluster."""
