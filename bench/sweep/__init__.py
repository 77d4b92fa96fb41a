"""Time seeded random reductions beside torch and NumPy, to find the slow corners."""
