"""Checks a reply against what schema/openapi.json promises for its path and status."""
import functools
import json
from pathlib import Path

from jsonschema import Draft202012Validator

PATH = Path(__file__).resolve().parents[2] / "schema/openapi.json"


def closed(part):
    """The document lets later releases add fields. This release must send none that it omits."""
    return {"additionalProperties": False, **part} if part.get("type") == "object" \
        and "properties" in part else part


DOCUMENT = json.loads(PATH.read_text(), object_hook=closed)
ANYWHERE = {"404": {"$ref": "#/components/responses/NotFound"},
            "405": {"$ref": "#/components/responses/MethodNotAllowed"}}
LARGEST_VALUE = 20_000  # bytes of a reply; the validator needs seconds for a large tensor


def resolve(part):
    if "$ref" not in part:
        return part
    return functools.reduce(dict.get, part["$ref"].split("/")[1:], DOCUMENT)


def check(path, reply):
    operations = DOCUMENT["paths"].get(path, {}).values()
    responses = ANYWHERE | next((operation["responses"] for operation in operations), {})
    assert str(reply.code) in responses, f"{path} is not documented to answer {reply.code}"
    promise = resolve(responses[str(reply.code)])
    for name, header in promise["headers"].items():
        assert name in reply.headers or not resolve(header)["required"], f"{name} is missing"
    if "content" not in promise:
        return
    media_type = reply.headers["Content-Type"].partition(";")[0]
    assert media_type in promise["content"], f"{path} is not documented to send {media_type}"
    if media_type == "application/json":
        answer = reply.json
        if len(reply.body) > LARGEST_VALUE and "value" in answer:
            answer["value"] = None
        schema = {**promise["content"][media_type]["schema"], "components": DOCUMENT["components"]}
        Draft202012Validator(schema).validate(answer)
