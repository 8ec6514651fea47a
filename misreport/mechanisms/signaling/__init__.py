"""Any finite game in which a user who knows its type sends a message, and a learner then acts."""
