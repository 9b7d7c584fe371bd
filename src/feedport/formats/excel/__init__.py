"""Reading workbooks as a stream. Libraries that load a sheet take an error for an empty cell, and hold it whole."""
