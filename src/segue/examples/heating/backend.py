"""A made-up heating firm that keeps its diary in memory: `python backend.py [PORT]`."""

import os
import sys
from datetime import date
from secrets import compare_digest, randbelow
from typing import Annotated, Any

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException
from pydantic import BaseModel

KEY = os.environ.get("SEGUE_SECRETS_HEATING_KEY", "heating-example-key")
VISITS_A_DAY = 4
ENGINEERS = ("+13125550101", "+13125550102")

Json = dict[str, Any]


class Visit(BaseModel):
    day: date
    address: str
    name: str
    phone: str | None = None
    at_home: bool | None = None


class Answer(BaseModel):
    at_home: bool


VISITS: dict[str, Visit] = {}
REFERENCES: dict[str, str] = {}
"""By `Idempotency-Key`, so that a request that comes twice books once."""


async def authorize(authorization: Annotated[str, Header()] = "") -> None:
    if not compare_digest(authorization.encode(), f"Bearer {KEY}".encode()):
        raise HTTPException(401, "The key is wrong.")


app = FastAPI(dependencies=[Depends(authorize)])


@app.post("/visits")
async def book(visit: Visit, idempotency_key: Annotated[str, Header()]) -> Json:
    if idempotency_key not in REFERENCES:
        if sum(each.day == visit.day for each in VISITS.values()) >= VISITS_A_DAY:
            return {"reference": None}
        while (reference := str(100_000 + randbelow(900_000))) in VISITS:
            pass
        VISITS[reference], REFERENCES[idempotency_key] = visit, reference
    return await find(REFERENCES[idempotency_key])


@app.get("/visits")
async def diary() -> dict[str, Visit]:
    return VISITS


@app.get("/visits/{reference}")
async def find(reference: str) -> Json:
    if (visit := VISITS.get(reference)) is None:
        return {"reference": None}
    spoken_day = f"{visit.day:%A, %B} {visit.day.day}"
    return {"reference": reference, "spoken": " ".join(reference), "spoken_day": spoken_day}


@app.delete("/visits/{reference}")
async def cancel(reference: str) -> Json:
    return {"cancelled": VISITS.pop(reference, None) is not None}


@app.post("/visits/{reference}/answer")
async def note_answer(reference: str, answer: Answer) -> Answer:
    if reference not in VISITS:
        raise HTTPException(404, "There is no such visit.")
    VISITS[reference].at_home = answer.at_home
    return answer


@app.get("/on-call")
async def on_call() -> Json:
    """The engineers take a week each."""
    return {"phone": ENGINEERS[date.today().isocalendar().week % len(ENGINEERS)]}


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8200)
