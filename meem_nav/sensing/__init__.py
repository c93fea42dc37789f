"""Poses, camera frames, transforms and image decoding."""
