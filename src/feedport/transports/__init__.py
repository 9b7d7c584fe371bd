"""Where files are picked up and handed back."""
