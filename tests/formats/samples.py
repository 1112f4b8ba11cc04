"""The example and test agents, in every format."""

from segue.cli.init import EXAMPLES
from tests.server.client import DATA

FILES = [*EXAMPLES.glob("*.yaml"), *DATA.glob("*.yaml")]


SAMPLES = [path for path in FILES if not path.name.endswith(".test.yaml")]
