"""Reads text: its words, sentences, figures, dates and templates. All of it is pure."""
