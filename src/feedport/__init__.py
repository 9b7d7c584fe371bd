"""Feedport: a self-hosted exchange for a loyalty programme's partner files."""
