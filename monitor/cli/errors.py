"""Bad input: one line that names the cause and the remedy, and exit status 2."""


class UsageError(Exception):
    pass
