"""The carriers that Segue speaks to, by name."""

from segue.server.transports.phone.carrier import Carrier
from segue.server.transports.telnyx.carrier import Telnyx
from segue.server.transports.twilio.carrier import Twilio

CARRIERS: dict[str, type[Carrier]] = {Twilio.name: Twilio, Telnyx.name: Telnyx}
