"""Failures, by what the caller does next. Any other exception is a bug."""


class UserError(Exception):
    """A setting or an input is wrong. Trying again cannot help: show the message as one line and stop."""


class TryLater(Exception):
    """Something that we depend on is away. Commit nothing and try again."""


class Unfit(Exception):
    """These events give no model. The last good one goes on serving."""


class DamagedModel(Exception):
    """These bytes are no model that this release can serve. The last good one goes on serving."""
