"""Draw Snapshots and turn keys into requests. Widgets do no I/O."""
