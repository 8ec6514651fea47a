"""Which controls a scenario has, where they start, and the scenario that their values make."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

from misreport.base.game import ReportingGame
from misreport.base.metrics import number_text, percent
from misreport.scenarios.loading import vary
from misreport.scenarios.picking import Picked
from misreport.scenarios.schema import Scenario, group_names
from misreport.sim.building import opened
from misreport.sim.conclusions import players_of
from misreport.views.dashboard.sides import answering, events_without, naive, strategic


@dataclass(frozen=True)
class Control:
    """A choice among `stops`, one of which is exactly the scenario's own value, `start`.

    A control that chooses a rule has a `usual` stop. Play under any other is shown beside that one.
    """

    label: str
    stops: tuple[Any, ...]
    start: Any
    apply: Callable[[Scenario, Any], Scenario]
    show: Callable[[Any], str] = number_text
    in_force: Callable[[Any], Any] | None = None  # its value in a model, if events can change that
    usual: str | None = None

    @classmethod
    def of_key(cls, scenario: Scenario, key: str, stops: Sequence[Any]) -> "Control":
        """One that sets a dotted key of the scenario."""
        start = attrgetter(key)(scenario)
        offered = tuple(stops) if start in stops else tuple(sorted({start, *stops}))
        label = key.replace("_", " ").capitalize()
        show = str if isinstance(start, str) else number_text
        return cls(label, offered, start, setter(key), show)

    @classmethod
    def of_mechanism(
        cls, scenario: Scenario, able: Mapping[str, bool], family: Any, holder: str
    ) -> "Control":
        """`able` says of each mechanism on offer whether it is strategyproof.

        `holder` is the model's attribute for the agent that runs the mechanism.
        """

        def show(name: str) -> str:
            return in_words(family, name) + " (strategyproof)" * able.get(name, False)

        control = cls.of_key(scenario, "mechanism", list(able))
        rule_in = attrgetter(f"{holder}.mechanism")
        return replace(
            control, show=show, in_force=lambda model: str(rule_in(model)), usual=control.start
        )

    @classmethod
    def of_learner(cls, scenario: Scenario, policies: Sequence[str]) -> "Control":
        """Among these policies of the game's second role, for all of its groups."""
        game = scenario.definition
        (reporter, learner), family = game.roles, game.families()[1]
        start = " and ".join(dict.fromkeys(g.policy for g in getattr(scenario, learner.key)))
        # Those who play their part in an equilibrium expect the learner to play its own.
        is_expected = any(group.policy == reporter.strategic for group in scenario.reporters)
        usual = learner.strategic if is_expected and learner.strategic in policies else start

        label = f"Rule of {players_of(scenario)[learner.noun]}"
        stops = tuple(dict.fromkeys([start, *policies]))
        return cls(
            label,
            stops,
            start,
            setter(f"{learner.key}.policy"),
            partial(in_words, family),
            usual=usual,
        )

    @property
    def slides(self) -> bool:
        return not isinstance(self.start, str)


@dataclass(frozen=True, eq=False)
class Board:
    """A strategic scenario with its controls, by name."""

    scenario: Scenario
    controls: Mapping[str, Control]

    def scenario_at(self, values: Mapping[str, Any]) -> Scenario:
        """A control at its start changes nothing, however the scenario spelt that value."""
        scenario = self.scenario
        for name, control in self.controls.items():
            if (value := values.get(name, control.start)) != control.start:
                scenario = control.apply(scenario, value)
        return scenario

    def tried_at(self, values: Mapping[str, Any]) -> list[str]:
        """The rules that these values put in the place of the usual ones."""
        rules = ((values.get(n, c.start), c.usual) for n, c in self.controls.items() if c.usual)
        return [rule for rule, usual in rules if rule != usual]

    def sides_at(self, values: Mapping[str, Any]) -> dict[str, Scenario]:
        """Naive and strategic play under the usual rules, and then play under any that is tried."""
        usual = {name: control.usual for name, control in self.controls.items() if control.usual}
        without = self.scenario_at({**values, **usual})
        sides = {"naive": naive(without), "strategic": without}
        if self.tried_at(values):
            sides["tried"] = answering(self.scenario_at(values))
        return sides


class Controls:
    """A game subclasses this if its controls depend on the scenario, or its groups lack counts."""

    def __init__(self, game: ReportingGame) -> None:
        self.game, self.role = game, game.roles[0]

    def own(self, model: Any) -> dict[str, Control]:
        """By name, all but the share of strategic agents."""
        declared = self.game.controls.items()
        controls = {key: Control.of_key(model.setting, key, stops) for key, stops in declared}
        if (key := self.game.mechanism_key) in controls:
            controls[key] = replace(controls[key], usual=controls[key].start)
        return controls

    def with_share(self, scenario: Scenario, share: float) -> Scenario:
        """Regroup the reporters so that this share starts out strategic and the rest truthful."""
        lying = [group for group in scenario.reporters if group.policy != self.role.naive]
        play = {"policy": self.role.strategic}
        play = lying[0].model_dump(include={"policy", "options"}) if lying else play
        names = group_names(self.role.key, scenario.reporters)
        events = events_without(scenario, lambda event: event.get("group") in names)
        return vary(
            scenario, {self.role.key: self.regrouped(scenario, share, play), "events": events}
        )

    def regrouped(self, scenario: Scenario, share: float, play: dict[str, Any]) -> list[Any]:
        """Each group in two, so that every agent keeps its place and its group's other keys."""
        halves, seen, groups, truthful = [], 0, scenario.reporters, self.role.naive
        if isinstance(groups[0], Picked):  # a table says how many there are
            return [{"name": "strategic", "share": share, **play}, {"name": truthful}]
        for name, group in zip(group_names(self.role.key, groups), groups, strict=True):
            # Rounding the running total keeps the share right over many small groups.
            liars = round((seen + group.count) * share) - round(seen * share)
            seen += group.count
            given = group.model_dump(mode="json", exclude_none=True)
            lying = play if group.policy == truthful else {}
            honest = {"policy": truthful, "options": {}, "count": group.count - liars}
            halves.append({**given, **lying, "name": f"{name} (strategic)", "count": liars})
            halves.append({**given, **honest, "name": f"{name} ({truthful})"})
        return halves


def board_of(scenario: Scenario) -> Board:
    scenario, game = strategic(scenario), scenario.definition
    offer = game.dashboard(game)
    with opened(scenario) as model:
        share = round(1 - model.roster.shares().get(game.roles[0].naive, 0.0), 9)
        controls = offer.own(model)
    mix = Control("Strategic agents", round_stops(share, 1, 20), share, offer.with_share, percent)
    ordered = sorted((controls | {"share": mix}).items(), key=lambda each: each[1].slides)
    return Board(scenario, dict(ordered))


def round_stops(start: float, reach: float, about: int = 40) -> tuple[float, ...]:
    """Round numbers from 0 to `reach`, and `start`. They go below 0 only if `start` does."""
    power = 10.0 ** math.floor(math.log10(reach / about))
    step = next(power * size for size in (1, 2, 5, 10) if power * size * about >= reach * 0.999)
    last = math.ceil(round(reach / step, 6))
    stops = {float(f"{place * step:.6g}") for place in range(-last * (start < 0), last + 1)}
    return tuple(sorted({start, *stops}))


def in_words(family: Any, name: str) -> str:
    """A rule's name with what it does, such as "credulous: believes the report"."""
    if (member := family.known().get(name)) is None:
        return name
    words = member.plain_name or member.summary().partition(". ")[0].rstrip(".").replace("`", "")
    words = re.sub(r"^[A-Z][a-z]*\b(?!–)", lambda first: first[0].lower(), words)
    words = words.removeprefix("the learner ")
    return f"{name}: {words}" if words else name


def setter(key: str) -> Callable[[Scenario, Any], Scenario]:
    return lambda scenario, value: vary(scenario, {key: value})
