"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewlabel.methods.registry import METHODS
from fewlabel.runtime.errors import InputError


def _option(*names: str, value: str | None = None, text: str) -> Any:
    return Option(*names, metavar=value, help=text, show_default=False)


Table = Annotated[
    Path, Argument(metavar="TABLE", help="A CSV, TSV, xlsx or Parquet file, or a folder of Parquet files.")
]
Model = Annotated[Path, Argument(metavar="FILE", help="A model that `label --save-model` wrote.")]
Target = Annotated[str, Option("--target", "-t", metavar="COL", help="The column that holds the labels.")]
Output = Annotated[
    Path | None, _option("--output", "-o", value="OUT", text="Where to write. The extension sets the format.")
]
Method = Annotated[str, Option(metavar="M", help=f"One of {', '.join(METHODS)}.")]
Methods = Annotated[
    list[str] | None, _option("--method", value="M", text="Try only this method. Can be repeated.")
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Unlabeled = Annotated[
    list[str] | None,
    _option(
        value="MARK", text="Text that marks unlabelled rows, such as '?'. Blanks always do. Can be repeated."
    ),
]
Ignore = Annotated[
    list[str] | None, _option(value="COL", text="A column not to learn from. Can be repeated.")
]
Labels = Annotated[
    list[Path] | None, _option(value="ANSWERS", text="A filled-in file from `suggest`. Can be repeated.")
]
ClassShares = Annotated[
    str | None, _option(value="A=0.7,B=0.3", text="Each class's share of all rows, if known.")
]
MinConfidence = Annotated[
    float | None, _option(value="P", text="Leave predictions below this confidence blank.")
]
Report = Annotated[Path | None, _option(value="PAGE.html", text="Also write a report, to open in a browser.")]
SaveModel = Annotated[Path | None, _option(value="FILE", text="Also save the model, for `predict`.")]
Count = Annotated[int, Option("-n", metavar="N", help="How many rows to choose.")]
Audit = Annotated[bool, _option("--audit", text="Draw the rows at random, to tighten the accuracy interval.")]
Scheduler = Annotated[
    str | None, _option(value="ADDRESS", text="Label a folder on Dask: a scheduler's address, or `local`.")
]
Sheet = Annotated[str | None, _option(value="NAME", text="A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, _option(value="NAME", text="A text file's encoding, such as cp1252 or gbk.")]
Separator = Annotated[str | None, _option(value="CHAR", text="What separates the cells, such as ';' or tab.")]
Decimal = Annotated[
    str | None, _option(value="CHAR", text="The decimal mark, '.' or ',', where it is unclear.")
]
DateOrder = Annotated[
    str | None, _option(value="day|month", text="Which comes first in a date like 01/02/2024.")
]
HeaderRow = Annotated[int | None, _option(value="N", text="The row that holds the column names, from 1.")]
Jobs = Annotated[int, _option(value="N", text="How many threads or local workers. Every core by default.")]
Overwrite = Annotated[
    bool, _option("--overwrite", text="Allow replacing the input, or a file with labels that would be lost.")
]


def as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Turn a command's options into the keywords of the function that it wraps."""
    names = {"seed": "random_state", "jobs": "n_jobs"}
    keywords = {names.get(name, name): value for name, value in given.items() if value is not None}
    if "class_shares" in keywords:
        keywords["class_shares"] = parse_shares(keywords["class_shares"])
    return keywords


def parse_shares(text: str) -> dict[str, float]:
    """Read `A=0.7,B=0.3` or `A=70%,B=30%`. A class's name may hold commas and equals signs."""
    shares: dict[str, float] = {}
    pending = ""
    for piece in text.split(","):
        name, equals, number = (pending + piece).rpartition("=")
        try:
            share = float(number.strip().removesuffix("%")) / (100 if "%" in number else 1)
        except ValueError:
            equals = ""
        if equals and name.strip() in shares:
            raise InputError(f"--class-shares names {name.strip()!r} twice.")
        if equals:
            shares[name.strip()] = share
        pending = "" if equals else f"{pending}{piece},"
    if pending.strip(", ") or not shares:
        raise InputError(f"--class-shares takes classes and shares, as in A=0.7,B=0.3, not {text!r}.")
    return shares
