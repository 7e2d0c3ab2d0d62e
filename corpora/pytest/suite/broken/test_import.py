import shop_missing_dependency  # noqa: F401
