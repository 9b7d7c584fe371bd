"""A formula on a row's numbers."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import polars as pl
from pydantic import Field, field_validator

from feedport.core.errors import Fault
from feedport.mapping.transforms.base import NUMBERS, Context, Inputs, Step, Transform, of_other_types
from feedport.mapping.transforms.rounding import ROUNDING, Rounding, rounding_faults
from feedport.values import Parsed

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

MOST_OPERATORS = 200
_TERM = re.compile(r"hdr\{(?P<odd>[^{}]+)\}|(?P<number>[0-9]*\.?[0-9]+)|(?P<name>[^\W\d]\w*(?:\[[0-9]+\]|\.\w+)*)")
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_NODES = (ast.BinOp, ast.UnaryOp, ast.USub, ast.UAdd, ast.Name, ast.Load, *_OPERATORS)
_NO_FORMULA = (
    "this is not a formula. Use fields, numbers, + - * / and brackets, and write an odd name as hdr{unit price}"
)


@dataclass(frozen=True)
class Formula:
    """In its tree, `_0` stands for the first of the terms, which are constants and names."""

    tree: ast.expr
    terms: list[Decimal | str]


@lru_cache(maxsize=1024)
def parsed(formula: str) -> Formula:
    """Python's parser knows the precedence. It sees only stand-ins, operators and brackets, and nothing is run."""
    terms: list[Decimal | str] = []

    def stand_in(term: re.Match[str]) -> str:
        terms.append(Decimal(term["number"]) if term["number"] else term["odd"] or term["name"])
        return f" _{len(terms) - 1} "

    outline = " ".join(_TERM.sub(stand_in, formula).split())
    if len(re.findall(r"[-+*/(]", outline)) >= MOST_OPERATORS:
        raise ValueError(
            f"the formula has {MOST_OPERATORS} operators and brackets, or more. Split it over several fields"
        )
    try:
        tree = ast.parse(outline, mode="eval").body if re.fullmatch(r"[-+*/()_0-9 ]+", outline) else None
    except SyntaxError:
        tree = None
    if tree is None or not all(isinstance(node, _NODES) for node in ast.walk(tree)):
        raise ValueError(_NO_FORMULA)
    return Formula(tree, terms)


def _evaluated(node: Any, terms: list[Any]) -> Any:
    match node:
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_evaluated(left, terms), _evaluated(right, terms))
        case ast.UnaryOp(sign, operand):
            return -_evaluated(operand, terms) if isinstance(sign, ast.USub) else _evaluated(operand, terms)
    return terms[int(node.id[1:])]


class ArithmeticTransform(Transform):
    """Works out a formula exactly. The result is empty if any field in it is."""

    takes: ClassVar[str] = "number"
    gives: ClassVar[tuple[str, ...]] = NUMBERS

    type: Literal["arithmetic"] = "arithmetic"
    formula: str = Field(max_length=10_000, description="Fields, numbers, `+ - * /` and brackets: `amount * 100`.")
    rounding: Rounding | None = Field(None, description=f"{ROUNDING} Without it, a row that would need it fails.")

    @field_validator("formula")
    @classmethod
    def _is_a_formula(cls, formula: str) -> str:
        parsed(formula)
        return formula

    def reads(self, own: str) -> list[str]:
        return [term for term in parsed(self.formula).terms if isinstance(term, str)]

    def faults(self, field: "InputField", types: Mapping[str, str]) -> Iterator[Fault]:
        yield from of_other_types(types, list(types), NUMBERS)
        yield from rounding_faults(field, self.rounding)

    def step(self, field: "InputField", context: Context) -> Step:
        from feedport.mapping.transforms.fractions import Fractions

        formula = parsed(self.formula)
        constants = {term: Fractions.constants([term]) for term in formula.terms if isinstance(term, Decimal)}

        def work_out(inputs: Inputs, count: int) -> Parsed:
            terms = [Fractions.of(inputs[t].values) if isinstance(t, str) else constants[t] for t in formula.terms]
            given = (read.values.is_not_null() for read in inputs.values())
            wanted = reduce(operator.and_, given, pl.repeat(True, count, eager=True))
            result: Fractions = _evaluated(formula.tree, terms)
            return result.as_type_of(field, self.rounding, wanted)

        return work_out
