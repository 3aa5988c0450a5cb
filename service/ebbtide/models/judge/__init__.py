"""Tells a repeat from a correction from a second fact."""

from ebbtide.models.judge.judge import Judge

__all__ = ["Judge"]
