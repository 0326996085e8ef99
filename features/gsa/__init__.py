"""The Graph Structure Analyzer (Mann and Papp 2013): a genetic search for a graph's shortest description."""
