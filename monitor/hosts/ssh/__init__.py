"""A host over SSH. `target` is light to import; `host` brings in paramiko."""
