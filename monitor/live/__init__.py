"""Turn a host's bytes and readings into Snapshots, for the screen and the one-shot commands alike."""
