"""Turn the bytes of a log into records. Standard library only, plus orjson when present."""
