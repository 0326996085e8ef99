"""Records of runs: their storage, import and export."""
