"""Feedport beside the scripts that it replaces. docs/performance.md gives the method."""
