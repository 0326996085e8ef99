"""The runtime model, and its artifact on disk."""
