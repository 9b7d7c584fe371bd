"""The SQL schema, its migrations and the file store."""
