"""The options of more than one kind."""

from predictor.kinds.declaration import Option

DECIMAL = Option(
    "decimal",
    "CSV files: the decimal mark (point or comma), where the numbers are ambiguous.",
    label="Decimal mark",
    choices={"point": "Point: 1,234.50", "comma": "Comma: 1.234,50"},
    prompt="Which decimal mark do the numbers use?",
)
IGNORE_HEADER = Option(
    "ignore_header",
    "Read a file that has fewer clauses, bids or edges than its header declares.",
    label="File shorter than its header declares",
    choices={"true": "Read it as it is"},
    prompt="Is this file complete?",
)
