"""What a whole file must pass before any of its rows posts."""
