"""Made-up logs, a fake NVML and scripted hosts."""
