"""The parts of a whole model as torch ops, and the routes of `reproducible()`."""
