"""Ebbtide in the terms of other frameworks. All of it goes through the public client."""
