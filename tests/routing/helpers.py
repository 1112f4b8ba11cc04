"""Where the example agents are."""

from importlib.resources import files
from pathlib import Path

EXAMPLES = Path(str(files("segue") / "examples"))
