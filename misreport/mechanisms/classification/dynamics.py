"""Labelers who see the reports on the table and move in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from misreport.arrays import Array
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.poll import Poll

# What each of these labelers would report if it were its turn now.
Proposer = Callable[[Poll, Array], Array]
MOST_PASSES = 100


@dataclass(frozen=True, eq=False)
class Turns:
    """The table after some turns, and who moved, in order."""

    poll: Poll
    movers: list[int]
    cycled: bool = False
    settled: bool = False


def fingerprint(reports: Array) -> bytes:
    return sha256(np.ascontiguousarray(reports).data).digest()


def one_pass(poll: Poll, labelers: Array, propose: Proposer) -> Turns:
    """Give each labeler one turn.

    Most stay put, so all who are waiting are asked at once, and asked again after each move.
    """
    movers = []
    while len(labelers):
        proposals = propose(poll, labelers)
        changes = differs(proposals, poll.reports[labelers])
        first, item = divmod(int(changes.argmax()), changes.shape[1])
        if not changes[first, item]:
            break
        poll = poll.replacing(labelers[first], proposals[first])
        movers.append(int(labelers[first]))
        labelers = labelers[first + 1 :]
    return Turns(poll, movers, settled=not movers)


def until_settled(poll: Poll, labelers: Array, propose: Proposer) -> Turns:
    """Pass after pass, until nobody moves or the table repeats."""
    seen: set[bytes] = set()
    movers: list[int] = []
    for _ in range(MOST_PASSES):
        turns = one_pass(poll, labelers, propose)
        if turns.settled:
            return Turns(poll, movers, settled=True)
        seen = seen or {fingerprint(poll.reports)}
        poll, movers = turns.poll, movers + turns.movers
        if (table := fingerprint(poll.reports)) in seen:
            return Turns(poll, movers, cycled=True)
        seen.add(table)
    return Turns(poll, movers)
