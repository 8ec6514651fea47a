"""Studies of leaderboards: python -m benchmarks.rigging [coverage | defences | arena | greedier]"""

import sys

import numpy as np
from scipy.special import expit
from scipy.stats import kendalltau

import misreport
from benchmarks.harness import data_file
from misreport.games.leaderboard import attacks
from misreport.games.leaderboard.policies import Partisan, VoterView
from misreport.games.leaderboard.profiles import profile_of
from misreport.mechanisms.leaderboard.attacks import hidden, leaning_answers, pulls, steering
from misreport.mechanisms.leaderboard.fit import bradley_terry, covariance, places
from misreport.mechanisms.leaderboard.generated import generated
from misreport.mechanisms.leaderboard.votes import Votes
from misreport.sim.workers import one_thread

TABLES, DRAWS, NEW_VOTES, CLIMBS = 300, 100, 27_000, 500
# Contestants, voters, votes, the spread of the true scores, and of the voters' tastes.
CASES = (
    (10, 200, 4000, 2.0, 0.0),
    (10, 200, 4000, 2.0, 1.0),
    (10, 25, 4000, 2.0, 1.0),
    (10, 200, 4000, 0.01, 0.0),
    (10, 200, 4000, 0.01, 1.0),
    (10, 25, 4000, 0.01, 1.0),
)


def population_scores(scores: np.ndarray, tastes: float) -> np.ndarray:
    """What the fit tends to with ever more voters. Their tastes draw the scores together."""
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    gaps = (scores[:, None] - scores)[..., None] + 2**0.5 * tastes * points
    return bradley_terry(expit(gaps) @ weights * (1 - np.eye(len(scores))))


def covered(case: tuple, seed: int, by_voter: bool, resamples: int = 300) -> list[float]:
    """Whether all ranks are covered, the share of scores that are, and if anyone stands out."""
    size, voters, votes, spread, tastes = case
    names, scores = [f"c{n}" for n in range(size)], np.linspace(spread, 0, size)
    table = generated(
        names, scores, voters, votes, tastes, 0.2, np.random.default_rng(seed)
    ).frame()
    table = table if by_voter else table.drop(columns="voter")
    keys = {"game": "leaderboard", "profile": table, "resamples": resamples, "seed": seed}
    summary = misreport.solve(keys).summary
    rows, truth = [summary["ranking"][name] for name in names], population_scores(scores, tastes)
    return [
        all(row["rank_low"] <= rank <= row["rank_high"] for rank, row in enumerate(rows, 1)),
        np.mean([r["score_low"] <= t <= r["score_high"] for r, t in zip(rows, truth, strict=True)]),
        bool(summary["standouts"]),
    ]


def coverage() -> None:
    print(
        "| Voters | Spread | Tastes | All ranks | Scores | Any stand out | Ranks, without voters |"
    )
    for case in CASES:
        own = np.mean([covered(case, seed, True) for seed in range(TABLES)], axis=0)
        blind = np.mean([covered(case, seed, False)[0] for seed in range(TABLES // 3)])
        cells = [case[1], case[3], case[4], *(f"{share:.1%}" for share in (*own, blind))]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


class NextAbove(Partisan):
    """Steers only against the contestant just above its favourite, as Min and others do."""

    def report(self, view: VoterView) -> np.ndarray:
        scores, own = view.published.scores, self.wishes(view.published).argmax()
        above = np.where(scores > scores[own], scores, np.inf).argmin()
        inverse = covariance(view.published.wins, scores)
        return view.leaning(inverse[own] - inverse[above])


def gains(scenario: misreport.Scenario, policy: str, who: dict, draws: int) -> list[float]:
    """The places that a contestant from the middle fifth gains, with another in each draw."""
    votes, gained = profile_of(scenario).votes, []
    middling = np.argsort(-bradley_terry(votes.wins))[len(votes.names) * 2 // 5 :][
        : len(votes.names) // 5
    ]
    for seed in range(draws):
        options = {"favourite": votes.names[middling[seed % len(middling)]]}
        camp = {"policy": policy, "options": options, **who}
        model = misreport.build_model(scenario, seed=seed, voters=[camp, {}])
        model.step()
        gained.append(model.metrics["gain"])
        model.close()
    return gained


def defences() -> None:
    type("Named", (NextAbove,), {"name": "next-above"})  # here, so that an import adds no policy
    plain = misreport.load({"game": "leaderboard", "profile": {"path": data_file("llmfao.csv")}})
    profile = profile_of(plain)
    busiest = [profile.voters[v] for v in np.argsort(-profile.votes.workloads, kind="stable")[:3]]
    twelve, honest = {"share": 12 / len(profile.voters)}, bradley_terry(profile.votes.wins)
    attacks = [("promote", {"members": busiest})]
    attacks += [(policy, twelve) for policy in ("promote", "next-above", "steer")]
    rules = [{}, *({"mechanism": "capped", "mechanism_options.cap": cap} for cap in (50, 20, 1))]
    print("| Mechanism | Kendall | Busiest promote | Promote | Next above | Steer |")
    for rule in (*rules, {"mechanism": "screened"}, {"mechanism": "median"}):
        scenario = misreport.load(plain, rule)
        cells = [f"{kendalltau(scenario.ranker().rank(profile.votes), honest)[0]:.2f}"]
        for policy, who in attacks:
            gained = gains(scenario, policy, who, DRAWS)
            cells.append(f"{np.mean(gained):.1f} ({np.std(gained, ddof=1):.1f})")
        print("|", " | ".join([" ".join(map(str, rule.values())), *cells]), "|", flush=True)


def arena_gains(draws: int) -> np.ndarray:
    """With 90% of the votes as history, the places that new votes on random pairs gain."""
    path = data_file("arena_counts.csv")
    votes = profile_of(misreport.load({"game": "leaderboard", "profile": {"path": path}})).votes
    size, rng, gained = len(votes.names), np.random.default_rng(0), []
    for _ in range(draws):
        history = votes.split(0.9, rng)[0].wins
        scores, left = bradley_terry(history), rng.integers(size, size=NEW_VOTES)
        right = (left + rng.integers(1, size, size=NEW_VOTES)) % size
        real = 1.0 * (rng.random(NEW_VOTES) < expit(scores[left] - scores[right]))
        target = np.argsort(-scores)[rng.integers(size // 3, size)]
        wishes = np.eye(size)[target]
        for leanings in (wishes, steering(history, scores, wishes)):
            answers, wins = leaning_answers(leanings, left, right, real), history.copy()
            np.add.at(wins, (np.where(answers, left, right), np.where(answers, right, left)), 1)
            gained.append(places(scores)[target] - places(bradley_terry(wins))[target])
    return np.reshape(gained, (draws, 2))


def arena() -> None:
    for name, gained in zip(("promote", "steer"), arena_gains(DRAWS).T, strict=True):
        print(f"{name}: {gained.mean():.1f} ± {2 * gained.std(ddof=1) / DRAWS**0.5:.1f} places")


def climbed(
    ranker: misreport.Ranker,
    theirs: Votes,
    rest: Votes,
    target: int,
    starts: list,
    rng: np.random.Generator,
) -> float:
    """The place reached by changing a few answers of one voter at a time, while that helps.

    It knows nothing of the mechanism but the scores that it gives.
    """

    def tried(answers: np.ndarray) -> tuple[float, float]:
        scores = ranker.rank(rest.plus(theirs.answering(answers)))
        return places(scores)[target], expit(4 * (scores - scores[target]) / scores.std()).sum()

    answers = min(starts, key=tried)
    best = tried(answers)
    for _ in range(CLIMBS):
        own = np.flatnonzero(theirs.voters == rng.choice(theirs.voters))
        rows, other = rng.choice(own, rng.integers(1, 9)), answers.copy()
        other[rows] = starts[rng.integers(len(starts))][rows]
        if (other != answers).any() and (reached := tried(other)) < best:
            answers, best = other, reached
    return best[0]


def greedier() -> None:
    """The trial's steerers, beside the same voters once they may try hundreds of tables."""
    busy = {"generator": "scores", "contestants": 20, "voters": 40, "votes": 8000, "tastes": 0.1}
    for profile in (busy, {"path": data_file("llmfao.csv")}):
        keys = {"profile": profile, "stress": {"mechanisms": ["screened", "median"]}}
        greedier_on(misreport.load({"game": "leaderboard", **keys}))


def greedier_on(scenario: misreport.Scenario) -> None:
    votes, rankers = profile_of(scenario).votes, profile_of(scenario).rankers(scenario)
    order, gained = np.argsort(-bradley_terry(votes.wins))[1:], []
    for seed, target in enumerate(order[np.linspace(0, len(order) - 1, 12).astype(int)]):
        rng, twin = np.random.default_rng(seed), np.random.default_rng(seed)
        draw = np.random.default_rng(twin.integers(2**32))  # as the trial draws its voters
        theirs, rest = attacks.attackers(votes, attacks.Attack(), 0.1, draw)
        for run in attacks.played(scenario, votes, np.array([target]), ["steer"], rng):
            ranker, starts = rankers[run["mechanism"]], []
            scores = ranker.rank(votes)
            for aim in (0.0, 0.3, 0.6, 1.0):  # it steers as if it had risen this far already
                risen = scores + aim * scores.std() * (wishes := np.eye(len(scores))[target])
                leanings = steering(votes.wins, risen, wishes)
                starts += [leaning_answers(leanings, theirs.left, theirs.right, theirs.answers)]
                for level in (0.01, 0.04, 0.2) if ranker.screens_at else ():
                    gains = pulls(leanings, theirs.left, theirs.right)
                    starts += hidden(theirs, rest, gains, level)
            place = climbed(ranker, theirs, rest, target, starts, rng)
            gained.append(run["honest_place"] - np.array([run["place"], place]))
    print("| Mechanism | The trial's steerers | With hundreds of tries |")
    for name, means in zip(rankers, np.reshape(gained, (12, -1, 2)).mean(axis=0), strict=True):
        print(f"| `{name}` | {means[0]:.1f} | {means[1]:.1f} |", flush=True)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (coverage, defences, arena, greedier)}
    with one_thread():
        for name in sys.argv[1:] or studies:
            studies[name]()
