"""Pure rules. Each is given the time as an argument and touches no database or model."""
