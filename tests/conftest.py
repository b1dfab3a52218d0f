"""The `--cases` option: how many seeded sets to check against the oracle."""

from tests.cases import FAMILIES, case_names


def pytest_addoption(parser):
    parser.addoption(
        "--cases",
        type=int,
        default=10 * len(FAMILIES),
        help="how many seeded sets to check against the brute-force oracle (default: %(default)s)",
    )


def pytest_generate_tests(metafunc):
    if "case_name" in metafunc.fixturenames:
        metafunc.parametrize("case_name", case_names(metafunc.config.getoption("cases")))
