"""Entries, keys and outcomes, as immutable Parquet segments."""
