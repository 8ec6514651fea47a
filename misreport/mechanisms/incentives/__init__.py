"""Whether lying pays, in any game that states its reports and its utilities."""
