"""What a person can do, whichever way they came in."""
