"""Reading documents from YAML and JSON files."""

import json
import os
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from feedport.catalog.documents import KINDS
from feedport.catalog.publish import Placed
from feedport.core.errors import BadSetup, WrongCall

SUFFIXES = (".yaml", ".yml", ".json")
NULLS = ("", "~", "null", "Null", "NULL")
DEEPEST = 30

# The keys and positions that lead to a value.
Route = tuple[str | int, ...]


def read_documents(paths: Sequence[Path]) -> list[Placed]:
    files = dict.fromkeys(file for path in paths for file in _files(path))
    return [placed for file in files for placed in _Source(file).documents()]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in SUFFIXES and file.is_file()]
    found = [f for f in found if not any(p.startswith(".") or p == "samples" for p in f.relative_to(path).parts)]
    if not found:
        raise WrongCall("the folder holds no YAML or JSON file", at=str(path), remedy="Name another.")
    return found


class _Source:
    """Every scalar is read as text, and the settings give it its type. So `0012` and `NO` stay as written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Route, int] = {}

    def documents(self) -> Iterator[Placed]:
        for number, value in enumerate(self._values()):
            listed = enumerate(value) if isinstance(value, list) else None
            for route, document in [((number, n), d) for n, d in listed] if listed else [((number,), value)]:
                if document is not None:
                    yield self._validated(document, route)

    def _values(self) -> list[Any]:
        text = _read(self._path, at=str(self._path))
        try:
            if self._path.suffix.lower() == ".json":
                return [json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=self._unique)]
            return [self._value(node, (n,)) for n, node in enumerate(yaml.compose_all(text, yaml.BaseLoader))]
        except json.JSONDecodeError as error:
            raise BadSetup(error.msg, at=f"{self._path}, line {error.lineno}", remedy="Correct the JSON.") from None
        except (yaml.YAMLError, RecursionError) as error:
            # PyYAML's own message quotes the line, which may hold a password.
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "this is not YAML")
            at = f"{self._path}, line {mark.line + 1}" if mark else str(self._path)
            raise BadSetup(problem, at=at, remedy="Correct the YAML.") from None

    def _value(self, node: yaml.Node, route: Route) -> Any:
        self._lines.setdefault(route, node.start_mark.line + 1)
        if len(route) > DEEPEST or len(self._lines) > 1_000_000:
            raise BadSetup("the document is too deep or too large", at=str(self._path), remedy="Check its aliases.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*route, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            self._lines |= {(*route, str(key.value)): key.start_mark.line + 1 for key, _ in node.value}
            pairs = [(str(key.value), self._value(value, (*route, str(key.value)))) for key, value in node.value]
            return self._unique(pairs, route)
        return None if getattr(node, "style", None) is None and node.value in NULLS else node.value

    def _unique(self, pairs: list[tuple[str, Any]], route: Route = ()) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values:
                raise BadSetup(f"`{key}` is set twice", at=self._place((*route, key)), remedy="Keep one.")
            values[key] = value
        return values

    def _resolved(self, value: Any, route: Route) -> Any:
        match value:
            case {"env": str(name)} if len(value) == 1:
                if name not in os.environ:
                    raise BadSetup(f"the variable {name} is not set", at=self._place(route), remedy="Set it.")
                return os.environ[name]
            case {"file": str(name)} if len(value) == 1:
                return _read(self._path.parent / Path(name).expanduser(), at=self._place(route)).rstrip("\r\n")
            case dict():
                return {key: self._resolved(item, (*route, key)) for key, item in value.items()}
            case list():
                return [self._resolved(item, (*route, n)) for n, item in enumerate(value)]
        return value

    def _validated(self, values: Any, route: Route) -> Placed:
        model = KINDS.get(str(values.get("kind"))) if isinstance(values, dict) else None
        if model is None:
            remedy = f"Set `kind` to one of: {', '.join(KINDS)}."
            raise BadSetup("the document has no known `kind`", at=self._place((*route, "kind")), remedy=remedy)
        try:
            return Placed(model.model_validate(self._resolved(values, route)), self._place(route))
        except ValidationError as error:
            details = min(error.errors(include_input=False), key=lambda found: found["type"] != "extra_forbidden")
            problem, remedy = _explained(details, model.model_json_schema())
            setting = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in details["loc"])
            at = f"{self._place((*route, *details['loc']))}, {values['kind']} {values.get('name', '')}"
            raise BadSetup(problem, at=f"{at}, {setting[1:]}" if setting else at, remedy=remedy) from None

    def _place(self, route: Route) -> str:
        """The line of a value, or of the nearest one around it. A route may hold names that the file does not."""
        known: Route = ()
        for part in route:
            known = (*known, part) if (*known, part) in self._lines else known
        return f"{self._path}, line {self._lines[known]}" if known else str(self._path)


def _explained(details: ErrorDetails, schema: dict[str, Any]) -> tuple[str, str]:
    if details["type"] == "missing":
        return "this setting is missing", "Add it."
    if details["type"] == "extra_forbidden":
        names = {name for model in (schema, *schema.get("$defs", {}).values()) for name in model.get("properties", ())}
        close = get_close_matches(str(details["loc"][-1]), names - {details["loc"][-1]}, n=1)
        return "there is no such setting here", f"Did you mean `{close[0]}`?" if close else "Remove it."
    problem, _, remedy = details["msg"].removeprefix("Value error, ").rstrip(".").partition(". ")
    return problem[:1].lower() + problem[1:], f"{remedy or 'Correct it'}."


def _read(path: Path, at: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadSetup(f"{path} cannot be read ({error.strerror})", at=at, remedy="Check the path.") from error
    except UnicodeDecodeError:
        raise BadSetup(f"{path} is not UTF-8 text", at=at, remedy="Save it as UTF-8.") from None
