"""MEEM's two grid worlds, in which the agent sees a square round itself, even through walls."""
