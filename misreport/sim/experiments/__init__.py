"""One module for each command: what it computes, and how its result reads."""
