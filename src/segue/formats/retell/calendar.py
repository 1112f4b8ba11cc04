"""Retell's two Cal.com tools, as requests to version 2 of Cal.com's API."""

from segue.formats.exports import requests
from segue.formats.exports.builder import Builder
from segue.formats.exports.part import Part
from segue.formats.translation import Native

API = "https://api.cal.com/v2"
_SLOTS = {"start": "The first day, as YYYY-MM-DD.", "end": "The last day, as YYYY-MM-DD."}
_BOOKING = {
    "start": "When it starts, in UTC, as in 2027-03-09T14:30:00Z.",
    "name": "The caller's name.",
    "email": "The caller's email address.",
}


def tool(builder: Builder, part: Part) -> Native | None:
    key, event = part.text("cal_api_key"), part.raw("event_type_id")
    if not (key and event):
        part.drop("it has no Cal.com key or event type")
        return None
    secret = requests.value(builder, "cal_api_key", key, part, "cal_api_key")
    event = requests.value(builder, "event", event, part, "event_type_id")
    zone = builder.text(part, "timezone") or builder.variables.timezone or "UTC"
    http: Native
    if part.text("type") == "check_availability_cal":
        wanted, version = _SLOTS, "2024-09-04"
        days = {"start": "{{args.start}}", "end": "{{args.end}}"}
        http = {"url": f"{API}/slots", "query": {"eventTypeId": event, **days, "timeZone": zone}}
    else:
        wanted, version = _BOOKING, "2024-08-13"
        attendee = {"name": "{{args.name}}", "email": "{{args.email}}", "timeZone": zone}
        body = {"eventTypeId": event, "start": "{{args.start}}", "attendee": attendee}
        http = {"url": f"{API}/bookings", "body": body}
    http["headers"] = {"Authorization": f"Bearer {secret}", "cal-api-version": version}
    properties = {name: {"type": "string", "description": text} for name, text in wanted.items()}
    schema = {"type": "object", "properties": properties, "required": list(wanted)}
    return {"parameters": schema, "steps": [{"http": http}]}
