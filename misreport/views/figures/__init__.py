"""The figures that every game gets, and the parts that a game's own are made of."""
