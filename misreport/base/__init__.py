"""What every layer uses: errors, limits, names, arrays, progress, and what a game declares."""
