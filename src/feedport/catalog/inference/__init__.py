"""From a sample file to a draft template. A layout is guessed, then tried on the whole file with the real reader."""
