"""The outcomes, written back in the partner's layout."""
