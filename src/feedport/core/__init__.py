"""Errors and shared types."""
