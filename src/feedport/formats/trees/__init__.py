"""What JSON and XML share: records that are trees, and paths into them."""
