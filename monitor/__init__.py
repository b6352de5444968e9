"""A terminal dashboard for GPU training runs. The command line is the interface: see docs/interface.md."""

__version__ = "0.1.0"
