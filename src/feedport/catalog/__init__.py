"""Schemes, partners, connections, templates and integrations, with their revisions."""
