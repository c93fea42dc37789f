"""The embedded simulator: worlds, camera and robot."""
