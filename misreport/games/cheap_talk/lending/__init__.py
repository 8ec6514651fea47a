"""A lender's table: what its history and its suppliers know, and what their models would earn."""
