"""What the columns of a table of votes mean."""

import re

import numpy as np
import pandas as pd

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted, listing
from misreport.games.leaderboard.schema import VoteFile
from misreport.mechanisms.leaderboard.votes import ANSWERS, WORDS, Votes
from misreport.scenarios.readers import words
from misreport.scenarios.readers.names import different_columns, names_in, warn_of_lookalikes
from misreport.scenarios.readers.table import Table

_KINDS = ("model", "contestant", "item", "option", "player", "system", "team", "candidate")
_ENDS = (("a", "b"), ("x", "y"), ("1", "2"), ("left", "right"))
# The headings of the two sides. A table may also number its contestants, so left and right lead.
SIDES = [
    ("left", "right"),
    ("first", "second"),
    ("home", "away"),
    ("hometeam", "awayteam"),
    *((kind + one, kind + other) for kind in _KINDS for one, other in _ENDS),
    ("a", "b"),
    ("x", "y"),
]
HEADINGS = {
    "winner": {"winner", "outcome", "result", "choice", "chosen", "preference", "vote", "label"},
    "loser": {"loser", "rejected"},
    "left_wins": {"leftwins", "winsleft", "awins", "winsa", "modelawins", "winnermodela"},
    "right_wins": {"rightwins", "winsright", "bwins", "winsb", "modelbwins", "winnermodelb"},
    "left_score": {"leftscore", "scorea", "score1", "homescore", "homegoals", "fthg"},
    "right_score": {"rightscore", "scoreb", "score2", "awayscore", "awaygoals", "ftag"},
    "ties": {"ties", "tie", "tied", "istie", "draws", "draw", "drawn", "isdraw", "winnertie"},
    "voter": {"voter", "worker", "judge", "user", "annotator", "rater", "labeler", "performer"},
    "count": {"count", "votes", "n", "weight"},
}
DOUBTFUL_COUNTS = {"n", "weight"}  # which may as well be a row's number, or a boxer's weight
TIES = ["tie", "draw", "equal", "tie (bothbad)", "both_bad", "both bad", "both good"]
_FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
# The keys that give a row's outcome, and those that may go with them. The first that fits is read.
SHAPES = [
    (["left_wins", "right_wins"], ["ties", "voter"]),
    (["winner"], ["voter", "count"]),
    (["left_score", "right_score"], ["voter", "count"]),
]
WINNER_AND_LOSER = (["winner", "loser"], ["ties", "voter", "count"])
USUAL_HEADINGS = {"left", "right", *(word for each in HEADINGS.values() for word in each)}


def read_votes(table: Table, keys: VoteFile) -> tuple[Votes, list[str], Array | None]:
    """The votes and the voters' names; and each vote's position, if each has a row of its own."""
    found = _columns(table, keys)
    sides = [found[key] for key in (("winner", "loser") if "loser" in found else ("left", "right"))]
    everywhere = np.arange(len(table))
    named = [names_in(table, [side], "contestant", everywhere) for side in sides]
    names = pd.Index([name for own, _ in named for name in own], object).unique()
    limits.CONTESTANTS.check(len(names), f"Check that {listing(sides)} name the contestants.")
    warn_of_lookalikes(table, list(names), "contestant")
    left, right = (names.get_indexer(list(own))[places] for own, places in named)
    if "left_wins" in found:
        counts = np.column_stack(
            [_counts(table, found.get(key), 0) for key in ("right_wins", "ties", "left_wins")]
        )
        rows, kinds = counts.nonzero()
        answers, counts = np.take(ANSWERS, kinds), counts[rows, kinds]
    else:
        rows, counts = everywhere, _counts(table, found.get("count"), 1)
        if "loser" in found:
            answers = np.where(_are_ties(table, found.get("ties")), 0.5, 1.0)
        elif "left_score" in found:
            lead = table.numbers(found["left_score"]) - table.numbers(found["right_score"])
            answers = (1 + np.sign(lead)) / 2
            for row in np.flatnonzero(np.isnan(lead))[:1]:
                fix = "Fill it in, or list the row in `drop_rows`."
                raise InputError(f"{table.where(row)}: a score is missing. {fix}")
        else:
            answers = _answers(table, keys, found, names, (left, right))
    limits.VOTES.check(counts.sum(), "Use a sample.")
    is_one_by_one = (counts == 1).all() and np.array_equal(rows, everywhere)
    is_alone = (left == right)[rows]
    if not (kept := ~is_alone & (counts > 0)).any():
        raise InputError(f"{table.name}: there is no vote between two different contestants.")
    if is_alone.any():
        where = words.rows(table.cells.index[np.unique(rows[is_alone])])
        table.warn(f"left out {where}, in which a contestant meets itself.")
    if not kept.all():
        rows, answers, counts = rows[kept], answers[kept], counts[kept]
    people, voters = list[str](), None
    if "voter" in found:
        people, voters = names_in(table, [found["voter"]], "voter", rows)
    votes = Votes(list(names), left[rows], right[rows], answers, counts.astype(int), voters)
    read = ", ".join(f"{key} = {title!r}" for key, title in found.items())
    table.summarise(f"{counted(int(counts.sum()), 'vote')}, with {read}.")
    if unused := [title for title in table.columns if title not in found.values()]:
        table.note(f"not used: {listing(unused)}.")
    for title in unused if keys.ties is not False else ():
        if re.search(r"\b(ties?|tied|draws?|drawn|both ?bad)\b", words.spaced(title)):
            table.warn(f"{title!r} is not read, so any ties in it are missed. See `ties`.")
    return votes, people, table.positions()[rows] if is_one_by_one else None


def _columns(table: Table, keys: VoteFile) -> dict[str, str]:
    """By key, the columns that are in use."""
    given = {key: getattr(keys, key) for key in ("left", "right", *HEADINGS)}
    found = {k: table.column(v) for k, v in given.items() if v is not None and v is not False}
    plain = {
        title: re.sub(r" (id|name|hash)$| ", "", words.spaced(title)) for title in table.columns
    }

    def look_for(key: str, headings: set[str]) -> None:
        free = (title for title in table.columns if title not in found.values())
        fits = [title for title in free if plain[title] in headings]
        fits = [title for title in fits if words.fold(title) == key] or fits
        if given[key] is None and fits[1:]:
            raise InputError(f"{table.name}: any of {listing(fits)} may be the {key}. Set `{key}`.")
        if given[key] is None and fits:
            found[key] = fits[0]

    for pair in SIDES:
        if not {"left", "right", "loser"} & found.keys() and set(pair) <= set(plain.values()):
            look_for("left", {pair[0]})
            look_for("right", {pair[1]})
    has_sides = bool({"left", "right"} & found.keys())
    shapes = SHAPES if has_sides else [WINNER_AND_LOSER]
    named = [shape for shape in shapes if any(key in found for key in shape[0])]
    headed = [
        shape for shape in shapes if any(HEADINGS[key] & {*plain.values()} for key in shape[0])
    ]
    outcome, optional = (named or headed or [shapes[1 if has_sides else 0]])[0]
    needed = ["left", "right", *outcome] if has_sides else outcome
    for key in (*outcome, *optional):
        look_for(key, HEADINGS[key])
    if missing := [key for key in needed if key not in found]:
        fix = listing(f"`{key}`" for key in missing)
        fix = fix if has_sides else "`left`, `right` and `winner`; or `winner` and `loser`"
        raise InputError(
            f"{table.name}: cannot tell its columns apart ({listing(table.columns)}). Set {fix}."
        )
    for key in (key for key in given if key not in needed + optional and given[key]):
        raise InputError(f"{table.name}: `{key}` does not go with `{needed[-1]}`. Remove one.")
    found = {key: found[key] for key in (*needed, *optional) if key in found}
    different_columns(table, found)
    if "count" in found and keys.count is None and plain[found["count"]] in DOUBTFUL_COUNTS:
        raise InputError(
            f"{table.name}: column {found['count']!r} may say how many votes a row stands for. "
            f'If so, set `count` = "{found["count"]}"; if not, `count` = false.'
        )
    is_said = keys.words if "winner" in outcome else all(given[k] is not None for k in outcome)
    if has_sides and not is_said and _are_swapped(plain[found["left"]], plain[found["right"]]):
        raise InputError(
            f"{table.name}: `left` is {found['left']!r} and `right` is {found['right']!r}, so a "
            "side could mean either. Exchange them."
        )
    return found


def _are_swapped(left: str, right: str) -> bool:
    """Whether the headings are such as model_b and then model_a."""
    return (right, left) in SIDES or any(
        left.endswith(other) and right == left.removesuffix(other) + one for one, other in _ENDS
    )


def _are_ties(table: Table, title: str | None) -> Array:
    if title is None:
        return np.zeros(len(table), bool)
    column = table[title]
    said = [_FLAGS.get(words.fold(word), -1) for word in column.spellings]
    if -1 in said:
        problem = "does not say whether the vote is a tie. Use 1 and 0, or set `ties` = false."
        raise column.refusal(said.index(-1), problem)
    return np.append(said, 0)[column.codes] == 1  # a blank is no tie


def _counts(table: Table, title: str | None, otherwise: int) -> Array:
    if title is None:
        return np.full(len(table), otherwise)
    counts = table.numbers(title)
    for row in np.flatnonzero(~((counts >= 0) & (counts == counts.round())))[:1]:
        raise InputError(
            f"{table.where(row)}: column {title!r} needs a whole number of votes, from 0. "
            "If it is no count, name the right column, or set `count` = false."
        )
    return counts


def _answers(
    table: Table, keys: VoteFile, found: dict[str, str], names: pd.Index, sides: tuple[Array, Array]
) -> Array:
    """The whole column gives sides, or the whole column gives names."""
    column = table[found["winner"]]
    for row in np.flatnonzero(column.codes < 0)[:1]:
        raise InputError(f"{table.where(row)}: no winner. Fill it in, or list it in `drop_rows`.")
    titles = [found["left"], found["right"]] if table.has_header else []
    spelt = keys.words or {
        "left": ["left", "model_a", "a", "first", *titles[:1]],
        "right": ["right", "model_b", "b", "second", *titles[1:]],
    }
    if not keys.words and words.spaced(found["left"]).startswith("home"):  # where A is away
        spelt = {
            "left": ["left", "home", "h", *titles[:1]],
            "right": ["right", "away", "a", *titles[1:]],
            "tie": [*TIES, "d"],
        }
    meanings = {
        words.fold(word): ANSWERS[WORDS.index(side)]
        for side, own in {"tie": TIES, **spelt}.items()
        for word in own
    }
    said = [meanings.get(words.fold(word), np.nan) for word in column.spellings]
    by_side, winners = (
        np.take(said, column.codes),
        names.get_indexer(column.spellings)[column.codes],
    )
    if (winners < 0).all() and not np.isnan(said).any():
        return by_side
    by_name = np.select(
        [winners == sides[0], winners == sides[1], by_side == 0.5], [1, 0, 0.5], np.nan
    )
    whole = [each for each in (by_side, by_name) if not np.isnan(each).any()]
    if len(whole) == 2 and not keys.words and (by_side != by_name).any():
        problem = "may be a side or a contestant. For sides, set `words` = { left = …, right = … }"
        problem += '; for contestants, `words` = { tie = "tie" }.'
        raise column.refusal(column.codes[np.argmax(by_side != by_name)], problem)
    if whole:
        return whole[0]
    row = int(np.isnan(min(by_side, by_name, key=lambda each: np.isnan(each).sum())).argmax())
    raise InputError(
        f"{table.where(row)}: the winner {words.quoted(column.spellings[column.codes[row]])} is "
        "not understood. Use left, right and tie, or the winner's name throughout; or list the "
        "file's own in `words` = { left = …, right = …, tie = … }."
    )
