"""An agent-based simulator of strategic data reporting."""
