"""Which files make up a model, in a folder, behind an index or on Hugging Face."""
