"""Figures, the HTML report and the dashboard. They read records, and never simulate."""
