"""`ebbtide import`: a file becomes rows, rows become notes, and notes are streamed."""
