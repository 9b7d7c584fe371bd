"""What one expression may cost."""

CHARACTERS = 10_000
NESTING = 32
STEPS = 250
PADDING = 1_000
PATTERN_CHARACTERS = 200
# A text may grow to so many bytes, or to so many times the size of the cells that it is made from.
TEXT_BYTES = 2_000
GROWTH = 8
# With its counted repeats written out.
REGEX_CHARACTERS = 5_000
REGEX_TEXT_BYTES = 32_000
