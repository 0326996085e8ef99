"""The return codes of a resumable search kernel."""

FOUND, FINISHED, PAUSED = range(3)
