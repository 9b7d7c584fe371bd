"""The expression language of filters, mappings and file names."""
