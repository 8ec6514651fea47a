"""Rankings from votes between pairs of contestants: their fit, their doubt, and their rigging."""
