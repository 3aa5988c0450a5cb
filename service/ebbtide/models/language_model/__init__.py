"""The optional language model: what it is asked, and how little of its reply counts."""
