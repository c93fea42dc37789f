"""Pictures of simulated runs, for people. Nothing here feeds back into a decision."""
