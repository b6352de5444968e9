"""Hold a run's columns and derive pace, ETA, cost and health from them. No I/O, no clock."""
