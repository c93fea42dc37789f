"""From a sub-goal to a safe velocity."""
