"""The exceptions. Each says that it is from `testsift`, which is the name that tracebacks and pickles should keep."""


class Error(Exception):
    """What every exception of testsift derives from."""

    __module__ = "testsift"


class LogError(Error):
    """A log cannot be read, or a folder holds none."""

    __module__ = "testsift"


class DatasetError(Error):
    """A dataset or a task is malformed, or contradicts another."""

    __module__ = "testsift"


class StoreError(Error):
    """A store, or a file that is to go into one, cannot be read or written."""

    __module__ = "testsift"


class QueryError(Error):
    """A query is wrong, or could not be run."""

    __module__ = "testsift"
