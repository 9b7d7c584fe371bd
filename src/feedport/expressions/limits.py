"""What one expression may cost."""

CHARACTERS = 10_000
NESTING = 32
STEPS = 250
PADDING = 1_000
PATTERN_CHARACTERS = 200
# A text may grow to so many bytes, or to so many times the size of the cells that it is made from.
TEXT_BYTES = 2_000
GROWTH = 8
# Rows are taken so many at a time, and fewer if the texts made of them add up to more.
ROWS_AT_ONCE = 100_000
BYTES_AT_ONCE = 24 << 20
# With its counted repeats written out.
REGEX_CHARACTERS = 5_000
REGEX_TEXT_BYTES = 32_000
