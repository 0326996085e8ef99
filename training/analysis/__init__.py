"""Which features make instances hard."""
