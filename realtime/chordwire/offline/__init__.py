"""Jobs on a whole file: transcribing it, harmonizing it and mixing the result."""
