import missing  # noqa: F401
