"""A stored tensor and the type of its elements, whatever the format."""
