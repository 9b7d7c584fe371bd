"""The ways to work out a field's value. Each has its settings beside its code."""

from typing import Annotated

from pydantic import Field

from feedport.mapping.transforms.arithmetic import ArithmeticTransform
from feedport.mapping.transforms.rates import RatesTransform
from feedport.mapping.transforms.tables import LookupTransform, MappingTransform
from feedport.mapping.transforms.texts import DateTransform, ExpressionTransform, JoinTransform

__all__ = ["DateTransform", "ExpressionTransform", "TransformSettings"]

TransformSettings = Annotated[
    ArithmeticTransform
    | DateTransform
    | ExpressionTransform
    | JoinTransform
    | LookupTransform
    | MappingTransform
    | RatesTransform,
    Field(discriminator="type"),
]
