"""Request paths: remember, recall, feedback, history and erase."""
