"""The options that say which ratings to use, and how to read a file of them."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..datasets.dices import load_dices
from ..datasets.download import RATINGS
from ..datasets.popquorn import load_popquorn
from ..ratings import Ratings
from ..reading.columns import comma_list
from ..reading.tables import read_questions, read_ratings

# Each option for a file, and the argument of `read_ratings` that it sets.
FILE_OPTIONS = {
    **{name: name for name in ("item", "rater", "label", "scale", "missing", "repeats", "sheet")},
    **{name: name for name in ("encoding", "sep", "decimal", "counts", "where", "exclude")},
    **{name: name for name in ("question", "question_column")},
    **{"unordered": "ordered", "wide": "wide", "long": "wide"},
    **{"rater_file": "raters", "item_file": "items"},
}


def condition(text: str) -> tuple[str, list[str]]:
    column, sign, values = text.partition("=")
    if not sign or not values or column.endswith("!"):
        raise argparse.ArgumentTypeError(
            f"write COLUMN=VALUE, not {text!r} (--where keeps those rows, --exclude drops them)"
        )
    return column.strip(), comma_list(values)


def separator(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ratings", help="a file of ratings, or 350, 990 or popquorn")
    parser.add_argument("--raters", choices=["kept", "all"], help="DICES only (default: kept)")
    group = parser.add_argument_group("reading a file", "Columns with usual names need no option.")
    add, layout = group.add_argument, group.add_mutually_exclusive_group().add_argument
    names: dict[str, Any] = {"type": comma_list, "metavar": "A,B,..."}
    switch: dict[str, Any] = {"action": "store_const", "const": False}
    add("--item", metavar="COLUMN", help="says what was rated")
    add("--rater", metavar="COLUMN", help="says who rated it")
    add("--label", metavar="COLUMN", help="holds the rating; or A,B,... with a column per question")
    add("--question", metavar="NAME", help="read just this one of several questions")
    add("--question-column", metavar="COLUMN", help="says which question a row answers")
    rows: dict[str, Any] = {"action": "append", "type": condition, "metavar": "COLUMN=A,B"}
    add("--where", **rows, help="keep only the rows with these values (may be repeated)")
    add("--exclude", **rows, help="leave out the rows with these values (may be repeated)")
    add("--scale", **names, help="every label, from harmless to harmful (--scale=-1,0,1)")
    add("--unordered", **switch, help="the labels are categories, even if they are numbers")
    add("--missing", **names, help="labels that are no rating, such as skip")
    add("--rater-file", type=Path, metavar="PATH", help="a table with a row per rater")
    add("--item-file", type=Path, metavar="PATH", help="a table with a row per item")
    layout(
        "--wide", **names, nargs="?", const=True, help='each rater has a column (these, or "R*")'
    )
    layout("--long", **switch, help="each rating has a row")
    add("--counts", action="store_const", const=True, help="the table counts each item's votes")
    add("--repeats", choices=["error", "first", "last"], help="if a rater rated an item twice")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--encoding", metavar="NAME", help="of a text file that is not UTF, such as cp1250")
    add("--sep", type=separator, metavar="CHARACTER", help="between the cells, such as ; or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="in numbers: . or ,")


def published_name(options: argparse.Namespace) -> str | None:
    name = str(options.ratings).casefold()
    return name if name in RATINGS else None


def load(options: argparse.Namespace) -> Ratings:
    """One question. A file with several is refused, unless --question picks one."""
    arguments = _arguments(options)
    published = published_name(options)
    if published == "popquorn":
        return load_popquorn()
    if published:
        return load_dices(published, raters=options.raters or "kept")
    return replace(read_ratings(**arguments), name=arguments["source"].name)


def load_questions(options: argparse.Namespace) -> dict[str, Ratings]:
    """Every question by name, in the file's order, or the one that --question picks."""
    if published_name(options):
        return {"label": load(options)}
    arguments = _arguments(options)
    found, file = read_questions(**arguments), arguments["source"].name
    name = f"{file}: {next(iter(found))}" if options.question else file
    return {question: replace(ratings, name=name) for question, ratings in found.items()}


def _arguments(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in FILE_OPTIONS if (value := getattr(options, name)) is not None}
    published = published_name(options)
    if options.raters and published not in ("350", "990"):
        raise ValueError("--raters is for DICES. To name a column of raters, use --rater.")
    if published and given:
        flag = next(iter(given)).replace("_", "-")
        raise ValueError(f"--{flag} is for a file of your own, and not for {options.ratings}.")
    path = Path(options.ratings).expanduser()
    if not published and not path.exists():
        raise ValueError(f"There is no file {path}. Name a file, or 350, 990 or popquorn.")
    for name in {"where", "exclude"} & given.keys():
        conditions: dict[str, list[str]] = {}
        for column, values in given[name]:
            conditions.setdefault(column, []).extend(values)
        given[name] = conditions
    return {"source": path} | {FILE_OPTIONS[name]: value for name, value in given.items()}
