"""Delimited text, such as CSV."""
