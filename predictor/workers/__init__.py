"""The processes that execute requests."""
