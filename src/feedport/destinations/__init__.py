"""Where valid rows are posted."""
