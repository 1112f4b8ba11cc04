"""What is stored of a call. The facts are exported here, to be read as `log.TurnAdded`."""

from segue.call.log.facts import *  # noqa: F403
