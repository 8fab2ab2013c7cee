"""Replay scenarios, and the demo."""
