"""Fault tests for a real cluster. docs/live-faults.md describes them."""
