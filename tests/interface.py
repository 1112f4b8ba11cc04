"""Lists what is public or stored, one fact a line, so that two releases can be compared.

`python -m tests.interface > tests/data/interface-VERSION.txt` records a release.
"""

import inspect
from importlib import import_module
from typing import get_args

from fastapi import FastAPI
from pydantic import BaseModel, TypeAdapter
from typer.main import get_command

from segue.agent.model import Agent
from segue.call import log
from segue.call.log.storage import KINDS
from segue.cli.main import COMMANDS, app
from segue.scenarios.schema import Script
from segue.server.app import ROUTERS
from segue.settings import Settings

PACKAGES = ("segue", "segue.providers", "segue.testing")


def interface():
    api = FastAPI()
    for router in ROUTERS:
        api.include_router(router)
    document = api.openapi()
    return [
        *commands(),
        *routes(ROUTERS),
        *operations(document["paths"]),
        *objects("api", document["components"]["schemas"]),
        *model("setting", Settings),
        *model("agent", Agent),
        *model("scenario", Script),
        *objects("log", TypeAdapter(log.Entry).json_schema()["$defs"]),
        *(f"stored kind {name}" for name in KINDS),
        *(line for name in PACKAGES for line in exports(name)),
    ]


def commands():
    root = get_command(app)
    for name in COMMANDS:
        yield from command(
            name, root.resolve_command(root.make_context("segue", [name]), [name])[1]
        )


def command(path, found):
    needed = [each.name for each in found.params if each.required]
    yield f"command {path} needs {needed}"
    for each in found.params:
        for flag in (*each.opts, *each.secondary_opts):
            yield f"command {path} {flag} = {each.default}"
    for name, child in getattr(found, "commands", {}).items():
        yield from command(f"{path} {name}", child)


def routes(routers):
    """Studio's own routes change with its pages, and are not public."""
    for route in (route for router in routers for route in router.routes):
        if not getattr(route, "path", "/studio").startswith("/studio"):
            for method in sorted(getattr(route, "methods", None) or ["SOCKET"]):
                yield f"route {method} {route.path}"


def operations(paths):
    for path, methods in paths.items():
        for method, operation in methods.items():
            name, given = f"{method.upper()} {path}", operation.get("parameters", [])
            needed = [each["name"] for each in given if each["required"]]
            yield f"operation {name} is {operation['operationId']} and needs {needed}"
            for each in given:
                yield from shape(f"operation {name} {each['in']} {each['name']}", each["schema"])
            for part, body in {
                "takes": operation.get("requestBody"),
                **operation["responses"],
            }.items():
                for content in (body or {}).get("content", {}).values():
                    yield from shape(f"operation {name} {part}", content["schema"])


def model(label, kind):
    schema = kind.model_json_schema()
    # These classes' names are not public, so each goes by the first path that reaches it.
    yield from keys(label, schema, schema.get("$defs", {}), set())


def keys(path, schema, known, seen):
    name = schema.get("$ref", "").rpartition("/")[2]
    if name and name not in seen:
        seen.add(name)
        yield from keys(path, known[name], known, seen)
    for each in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(each, dict):
            yield from keys(path, each, known, seen)
    for key, each in schema.get("properties", {}).items():
        default = each.get("default")
        yield f"{path}.{key}" + ("" if isinstance(default, dict | None) else f" = {default}")
        yield from keys(f"{path}.{key}", each, known, seen)
    for value in schema.get("enum", ()):
        yield f"{path} may be {value}"


def objects(label, schemas):
    for name, schema in schemas.items():
        yield f"{label} {name}"
        for key, each in schema.get("properties", {}).items():
            yield from shape(f"{label} {name}.{key}", each)


def shape(path, schema):
    for each in schema.get("anyOf") or schema.get("oneOf") or [schema]:
        each = each.get("items") or each
        plain = each.get("$ref", "").rpartition("/")[2] or each.get("type", "any")
        for value in each.get("enum", [plain]):
            yield f"{path}: {value}"


def exports(package):
    module = import_module(package)
    for name in module.__all__:
        value, path = getattr(module, name), f"python {package}.{name}"
        yield path
        if inspect.isfunction(value):
            yield from signature(path, value)
        elif inspect.isclass(value) and not get_args(value):
            yield from members(path, value)


def members(path, kind):
    if issubclass(kind, BaseModel):
        yield from signature(path, kind)
    for name, value in vars(kind).items():
        if inspect.isfunction(value) and (name[0] != "_" or name in ("__init__", "__enter__")):
            if name != "__init__" or value.__module__.startswith("segue"):
                yield from signature(f"{path}.{name}", value)
        elif isinstance(value, property):
            yield f"{path}.{name}"


def signature(path, function):
    given = list(inspect.signature(function).parameters.values())
    needed = [each.name for each in given if each.default is each.empty]
    yield f"{path} needs {needed}"
    for index, each in enumerate(given):
        place = "by name" if each.kind is each.KEYWORD_ONLY else f"at {index}"
        plain = isinstance(each.default, str | int | float | tuple | None)
        yield f"{path} takes {each.name} {place}" + (f" = {each.default!r}" if plain else "")


if __name__ == "__main__":
    print("\n".join(dict.fromkeys(interface())))
