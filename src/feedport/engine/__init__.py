"""The way of a file, from pick-up to hand-back."""
