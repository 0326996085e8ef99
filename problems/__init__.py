"""For each kind of problem: the instance type, its readers and writer, and the check of an answer."""
