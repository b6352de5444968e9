"""Bundled colour themes, one TOML file each."""
