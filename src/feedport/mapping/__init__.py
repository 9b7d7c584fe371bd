"""From text cells to checked, typed and keyed rows."""
