"""Graph coloring: minimize the number of colors so that adjacent vertices have different colors."""
