from collections.abc import Iterator
from typing import Annotated, BinaryIO, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from feedport.core.errors import Fault
from feedport.formats.base import Format
from feedport.formats.delimited.dialect import MOST_COLUMNS
from feedport.formats.kinds import types_of
from feedport.formats.layout import Layout
from feedport.formats.rows import Reader
from feedport.formats.text import Encoding


def _separator(text: str) -> str:
    if text.lower() in ("\\t", "tab"):
        raise ValueError('this is not a tab. Write a tab as "\\t", in double quotes')
    if not 1 <= len(text) <= 8 or set(text) & set("\r\n\0"):
        raise ValueError('a separator is one to eight characters, with no line end. Put it in quotes, as in "|"')
    return text


def _mark(text: str) -> str:
    if len(text) != 1 or text.isspace() or text == "\0":
        raise ValueError("this is not one visible character. Give one, or `null` for none")
    return text


Separator = Annotated[str, AfterValidator(_separator)]
Mark = Annotated[str, AfterValidator(_mark)]


class DelimitedSettings(Format):
    """A text file with a row on each line and a separator between its cells."""

    spelling: ClassVar[tuple[str, ...]] = ("encoding", "quote", "escape")

    type: Literal["delimited"] = "delimited"
    separator: Separator = Field(
        ",",
        description='One to eight characters; a tab is `"\\t"`. A header that shows `,` `;` tab or `|` overrides it.',
    )
    quote: Mark | None = Field('"', description="Encloses a cell, and is doubled inside it. `null` for no quoting.")
    escape: Mark | None = Field(
        None,
        description="Inside quotes, makes a following quote or escape plain text. "
        "With no quoting, it does that for a separator.",
    )
    header: Literal["by_name", "by_position", "unchecked", "none"] = Field(
        "by_name",
        description="`by_name` finds columns by their names. The others read them in the fields' order: under a header "
        "with just those names (`by_position`), with any names (`unchecked`), or with no header (`none`).",
    )
    encoding: Encoding = Field("utf-8", description="Any Python text codec. A byte-order mark is skipped.")
    comment: str | None = Field(
        None,
        pattern=r"^[^\s\x00-\x1f][^\x00-\x1f]{0,7}$",
        description='Lines that start with this text, such as `"#"`, are skipped and get no answer.',
    )

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if any(mark and mark in self.separator for mark in (self.quote, self.escape)):
            raise ValueError("the separator holds the quote or the escape. Give each its own characters")
        if self.comment and any(mark and mark in self.comment for mark in (self.separator, self.quote, self.escape)):
            raise ValueError("the comment holds the separator, the quote or the escape. Give each its own characters")
        return self

    def reader(self, source: BinaryIO, layout: Layout, name: str) -> Reader:
        if layout.kinds or layout.match:
            from feedport.formats.delimited.mixed import MixedReader

            return MixedReader(source, self, layout, name)
        from feedport.formats.delimited.reader import DelimitedReader

        return DelimitedReader(source, self, layout, name)

    def faults(self, layout: Layout) -> Iterator[Fault]:
        for owner, match, columns in types_of(layout):
            for column in columns:
                for setting in (name for name in ("start", "length", "path") if getattr(column, name) is not None):
                    problem = (
                        f"the field {column.names[0]} of {owner} has a `{setting}`, which a delimited file does not use"
                    )
                    yield problem, "Remove it, or set the format's `type`."
            if match and match.path is not None:
                yield f"the `match` of {owner} has a `path`, which is for JSON and XML", "Use `text` and `start`."
            if match and match.start > MOST_COLUMNS:
                yield f"the `match` of {owner} is past cell {MOST_COLUMNS}", "Correct its `start`."

    @property
    def needs_heading(self) -> bool:
        return self.header != "none"
