"""Teaching a model new objects: examples from folders, recordings and meshes, and a report on the result."""
