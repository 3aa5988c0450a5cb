"""`ebbtide import`: finds the files, tells what each is, and stores what it holds."""
