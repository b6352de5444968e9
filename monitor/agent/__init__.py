"""Everything that runs beside the GPU. Standard library and pynvml only, so that it can travel."""
