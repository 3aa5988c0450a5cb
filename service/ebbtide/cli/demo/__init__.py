"""`ebbtide demo`: an operations agent's notes, played to a real service."""
