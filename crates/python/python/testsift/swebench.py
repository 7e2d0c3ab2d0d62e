"""The Python log parsers of swebench 5.0.2, with the same signatures and results, faults included.

To read a log correctly, use `testsift.parse`. To make the official harness use these:

    swebench.harness.log_parsers.PARSER_REGISTRY.update(testsift.swebench.PARSER_REGISTRY)
"""

from collections.abc import Callable

from testsift._native import official_statuses as _statuses


def parse_log_pytest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads a status and the next word."""
    return _statuses("parse_log_pytest", log)


def parse_log_pytest_options(log: str, test_spec: object = None) -> dict[str, str]:
    """As `parse_log_pytest`, and drops the folders from a parameter that is a path."""
    return _statuses("parse_log_pytest_options", log)


def parse_log_pytest_v2(log: str, test_spec: object = None) -> dict[str, str]:
    """Removes colour, keeps spaces, and also reads a status at the end of a line."""
    return _statuses("parse_log_pytest_v2", log)


def parse_log_matplotlib(log: str, test_spec: object = None) -> dict[str, str]:
    """As `parse_log_pytest`, and writes mouse buttons as numbers."""
    return _statuses("parse_log_matplotlib", log)


def parse_log_seaborn(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads only passes and failures."""
    return _statuses("parse_log_seaborn", log)


def parse_log_django(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `name ... ok`. Gives `{}` for a bare `FAIL:` or `ERROR:` line, on which the official one raises."""
    return _statuses("parse_log_django", log)


def parse_log_sympy(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `test_name ok`."""
    return _statuses("parse_log_sympy", log)


parse_log_astroid = parse_log_pytest
parse_log_flask = parse_log_pytest
parse_log_marshmallow = parse_log_pytest
parse_log_pvlib = parse_log_pytest
parse_log_pyvista = parse_log_pytest
parse_log_sqlfluff = parse_log_pytest
parse_log_xarray = parse_log_pytest
parse_log_pydicom = parse_log_pytest_options
parse_log_pylint = parse_log_pytest_options
parse_log_requests = parse_log_pytest_options
parse_log_astropy = parse_log_pytest_v2
parse_log_scikit = parse_log_pytest_v2
parse_log_sphinx = parse_log_pytest_v2

PARSER_REGISTRY: dict[str, Callable[[str, object], dict[str, str]]] = {
    name: parser for name, parser in globals().items() if name.startswith("parse_log_")
}
"""Each parser, under the name that a dataset's `log_parser` column gives it."""
