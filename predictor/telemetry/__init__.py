"""Traces, the run log and the service's log."""
