"""What policies have in common, and those that suit any game."""
