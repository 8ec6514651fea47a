"""Labelers who see one another's reports and move in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from misreport.base.arrays import Array
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.poll import Poll

# What each of these labelers would report if it were its turn now.
Proposer = Callable[[Poll, Array], Array]
MOST_PASSES = 100
TRAINED_PASSES = 4  # where each report tried is a model trained


@dataclass(frozen=True, eq=False)
class Turns:
    """The poll after some turns, and who moved, in order."""

    poll: Poll
    movers: list[int]
    cycled: bool = False
    settled: bool = False


def one_pass(poll: Poll, labelers: Array, propose: Proposer) -> Turns:
    """Give each labeler one turn.

    Most stay put, so all who are waiting are asked at once, and asked again after each move. But
    where each report tried is a model trained, they are asked one by one.
    """
    movers = []
    while len(labelers):
        asked = labelers[:1] if poll.concepts.lies_tried else labelers
        proposals, present, done = propose(poll, asked), poll.reports_of(asked), len(asked)
        # Comparing bytes is quicker, and mostly nobody moves.
        if proposals.tobytes() != present.tobytes():
            moving: Any = differs(proposals, present).any(axis=1)
            if moving[first := moving.argmax()]:
                poll, done = poll.replacing(asked[first], proposals[first]), first + 1
                movers.append(int(asked[first]))
        labelers = labelers[done:]
    return Turns(poll, movers, settled=not movers)


def until_settled(poll: Poll, labelers: Array, propose: Proposer) -> Turns:
    """Pass after pass, until nobody moves, the poll repeats or the passes run out."""
    opening, movers = poll.reports, list[int]()
    if poll.concepts.lies_tried:
        _ = poll.favourites  # each tries its own fit, and they are quicker to make together
    # A poll is told apart by the rows that are not as they began, which are few.
    changed: dict[int, bytes] = {}
    seen = {frozenset(changed.items())}
    for _ in range(TRAINED_PASSES if poll.concepts.lies_tried else MOST_PASSES):
        turns = one_pass(poll, labelers, propose)
        if turns.settled:
            return Turns(poll, movers, settled=True)
        poll, movers = turns.poll, movers + turns.movers
        for mover in turns.movers:
            changed[mover] = poll.reports[mover].tobytes()
            if changed[mover] == opening[mover].tobytes():
                del changed[mover]
        if (state := frozenset(changed.items())) in seen:
            return Turns(poll, movers, cycled=True)
        seen.add(state)
    return Turns(poll, movers)
