"""The log parsers of swebench 5.0.2, with the same signatures and results, faults included.

Where an official parser of another language than Python raises any exception, its replacement raises `ValueError`.

To read a log correctly, use `testsift.parse`. To make the official harness use these:

    swebench.harness.log_parsers.PARSER_REGISTRY.update(testsift.swebench.PARSER_REGISTRY)
"""

from collections.abc import Callable
from typing import Any, Protocol

from testsift._native import official_statuses as _statuses


class _TestSpec(Protocol):
    """What the parsers read of swebench's `TestSpec`."""

    instance_id: str
    version: str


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


def parse_log_redis(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `[ok]: name`."""
    return _statuses("parse_log_redis", log)


def parse_log_jq(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Automake's `PASS: name`."""
    return _statuses("parse_log_jq", log)


def parse_log_doctest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads the subcases in the XML of C++'s doctest."""
    return _statuses("parse_log_doctest", log)


def parse_log_micropython_test(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `pass  name`."""
    return _statuses("parse_log_micropython_test", log)


def parse_log_googletest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `[ OK ] name (0 ms)`."""
    return _statuses("parse_log_googletest", log)


def parse_log_gotest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `--- PASS: name (0.00s)`."""
    return _statuses("parse_log_gotest", log)


def parse_log_cargo(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `test name ... ok`."""
    return _statuses("parse_log_cargo", log)


def parse_log_maven(log: str, test_spec: object = None) -> dict[str, str]:
    """Gives the name after each `-Dtest=` the result of the next build."""
    return _statuses("parse_log_maven", log)


def parse_log_ant(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `[junit] [PASS] name`."""
    return _statuses("parse_log_ant", log)


def parse_log_gradle_custom(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `Class > method PASSED`."""
    return _statuses("parse_log_gradle_custom", log)


def parse_log_phpunit(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `--testdox`."""
    return _statuses("parse_log_phpunit", log)


def parse_log_minitest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `name. = 0.01 s = .`."""
    return _statuses("parse_log_minitest", log)


def parse_log_cucumber(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `name ....F`."""
    return _statuses("parse_log_cucumber", log)


def parse_log_ruby_unit(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads test-unit's `name: .`."""
    return _statuses("parse_log_ruby_unit", log)


def parse_log_rspec_transformed_json(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `name - passed`."""
    return _statuses("parse_log_rspec_transformed_json", log)


def parse_log_jest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `✓ title`."""
    return _statuses("parse_log_jest", log)


def parse_log_jest_json(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `[PASSED] name`."""
    return _statuses("parse_log_jest_json", log)


def parse_log_vitest(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `✓ file > suite > title`."""
    return _statuses("parse_log_vitest", log)


def parse_log_karma(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Karma's `mocha` reporter."""
    return _statuses("parse_log_karma", log)


def parse_log_tap(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `ok 1 name`."""
    return _statuses("parse_log_tap", log)


def parse_log_calypso(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Jest's tests, with their suites."""
    return _statuses("parse_log_calypso", log)


def parse_log_carbon(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Jest's `PASS file`."""
    return _statuses("parse_log_carbon", log)


def parse_log_react_pdf(log: str, test_spec: object = None) -> dict[str, str]:
    """As `parse_log_carbon`."""
    return _statuses("parse_log_react_pdf", log)


def parse_log_grommet(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Jest's `PASS file`, and lets a pass win."""
    return _statuses("parse_log_grommet", log)


def parse_log_chart_js(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Karma's failures in Chrome."""
    return _statuses("parse_log_chart_js", log)


def parse_log_bpmn_js(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Karma's failures in headless browsers."""
    return _statuses("parse_log_bpmn_js", log)


def parse_log_openlayers(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads the failures of Karma, of Mocha and of rendering."""
    return _statuses("parse_log_openlayers", log)


def parse_log_marked(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Jasmine's failures."""
    return _statuses("parse_log_marked", log)


def parse_log_eslint(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Mocha's failures, and joins their suites with spaces."""
    return _statuses("parse_log_eslint", log)


def parse_log_p5js(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Mocha's failures, and joins their suites with colons."""
    return _statuses("parse_log_p5js", log)


def parse_log_highlightjs(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Mocha's tests as `suite.title`."""
    return _statuses("parse_log_highlightjs", log)


def parse_log_prismjs(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads Mocha's JSON."""
    return _statuses("parse_log_prismjs", log)


def parse_log_quarto_cli(log: str, test_spec: object = None) -> dict[str, str]:
    """Reads `deno test` in colour."""
    return _statuses("parse_log_quarto_cli", log)


def parse_log_jekyll(log: str, test_spec: _TestSpec) -> dict[str, str]:
    """Reads Minitest or Cucumber, by the instance."""
    return _statuses("parse_log_jekyll", log, instance_id=test_spec.instance_id)


def parse_log_immutable_js(log: str, test_spec: _TestSpec) -> dict[str, str]:
    """Reads Jest's own output or its JSON, by the instance."""
    return _statuses("parse_log_immutable_js", log, instance_id=test_spec.instance_id)


def parse_log_next(log: str, test_spec: _TestSpec) -> dict[str, str]:
    """Reads Karma or Cypress, by the version."""
    return _statuses("parse_log_next", log, version=str(test_spec.version))


def parse_log_lighthouse(log: str, test_spec: _TestSpec) -> dict[str, str]:
    """Reads Mocha's JSON, Jest or Mocha, by the version."""
    return _statuses("parse_log_lighthouse", log, version=str(test_spec.version))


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

PARSER_REGISTRY: dict[str, Callable[[str, Any], dict[str, str]]] = {
    name: parser for name, parser in globals().items() if name.startswith("parse_log_")
}
"""Each parser, under the name that a dataset's `log_parser` column gives it."""
