"""A file per command. Heavy imports stay inside the command that needs them."""
