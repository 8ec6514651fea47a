"""Each concept class against its own definition, written out by brute force."""

import re
from itertools import combinations, groupby, permutations, product

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from misreport.base.errors import InputError
from misreport.mechanisms.classification.concepts import ConceptClass, Items, catalogue
from misreport.mechanisms.classification.concepts.rankings import ranking_items
from tests.mechanisms.test_rules import explicit, items
from tests.oracles import mechanisms as oracle


def make(kind, known, **options):
    return ConceptClass.create(kind, options, known)


def patterns(size):
    return list(product((0, 1), repeat=size))


def inequality(**features):
    """A reader for words such as "yes if 1 ≤ x ≤ 2"."""

    def read(words):
        rule = {"always yes": "True", "never yes": "False"}.get(words, words[len("yes if ") :])
        rule = rule.translate(str.maketrans({"≥": ">=", "≤": "<=", "×": "*", "−": "-"}))
        points = zip(*features.values(), strict=True)
        return [eval(rule, dict(zip(features, point, strict=True))) for point in points]

    return read


# Each builder returns the class, its concepts in the documented order, and a reader of its words.


def build_explicit(rng, size):
    rows = rng.integers(2, size=(rng.integers(1, 9), size))
    return explicit(rows), rows, lambda words: rows[int(words.split()[-1])]


def build_others(rng, size):
    rows = rng.integers(2, size=(4, size)).astype(float)
    others = {"absent": np.full(size, np.nan)} | {f"p{k}": row for k, row in enumerate(rows)}
    return make("others", items(size, others=others)), rows, lambda words: others[words[-2:]]


def build_any(rng, size):
    return make("any", items(size)), patterns(size), None


def build_topics(rng, size):
    topics = rng.choice(["ads", "bills", "chat"], size).tolist()
    known = sorted(set(topics))
    rows = [[marks[known.index(topic)] for topic in topics] for marks in patterns(len(known))]
    return make("topics", items(size, topics=topics)), rows, lambda w: [t in w for t in topics]


def values(rng, size):
    """With repeats, and often with more digits than a description would like to print."""
    return rng.integers(5, size=size) * rng.choice([1, 1 / 3, -1 / 7]) + rng.choice([0.0, 1e11])


def build_thresholds(rng, size):
    x = values(rng, size)
    rows = [x >= cut for cut in [*sorted(x), np.inf]]
    return make("thresholds", items(size, features={"x": x})), rows, inequality(x=x)


def build_intervals(rng, size):
    x = values(rng, size)
    rows = [x * 0] + [(a <= x) & (x <= z) for z in sorted(x) for a in sorted(x) if a <= z]
    return make("intervals", items(size, features={"x": x})), rows, inequality(x=x)


def build_stumps(rng, size):
    features = {"x": values(rng, size), "y": values(rng, size)}
    sides = product(features.values(), (True, False))
    rows = [(x >= cut) == up for x, up in sides for cut in [*sorted(x), np.inf]]
    return make("stumps", items(size, features=features)), rows, inequality(**features)


def build_half_planes(rng, size):
    grid = rng.integers(rng.integers(1, 5, size=2), size=(size, 2))  # collinear and repeated
    grid = grid @ np.array([[1, rng.integers(2)], [0, 1]])
    rows = [y for y in patterns(size) if oracle.separable(list(map(tuple, grid.tolist())), y)]
    x, y = (grid * [1, 0.1] + [rng.choice([0, 1e8]), 0]).T
    concepts = make("half-planes", items(size, features={"x": x, "y": y}))
    # Beyond "the empty one first", the order follows the sweep, so it is the class's own.
    own = [tuple(row) for row in concepts.all_concepts(10**4)]
    assert sorted(own) == rows and not any(own[0])
    return concepts, own, inequality(x=x, y=y)


def build_keywords(rng, size):
    words = ["win", "cash", "now"]
    texts = [[word for word in words if rng.random() < 0.5] for _ in range(size)]

    def rule(least, chosen):
        return [len(set(text) & set(chosen)) >= least for text in texts]

    def read(described):
        least, chosen = re.fullmatch(r"yes if at least (\d) of: (.*)", described).groups()
        return rule(int(least), chosen.split(", "))

    rows = [rule(m + 1, c) for k in (1, 2, 3) for m in range(k) for c in combinations(words, k)]
    known = items(size, text=[", ".join([*text, *text, "winner"]).upper() for text in texts])
    return make("keywords", known, words=words), rows, read


def build_schedules(rng, size):
    run = int(rng.integers(1, 5))
    rows = [y for y in patterns(size) if all(len(list(g)) >= run for on, g in groupby(y) if on)]

    def read(words):
        runs = re.findall(r"i(\d) through i(\d)", words)
        return [any(int(a) <= slot <= int(z) for a, z in runs) for slot in range(size)]

    return make("schedules", items(size), min_run=run), rows, read


def build_judgments(rng, size):
    rules = ["i2 == (i0 and not i1)", "i3 <= (i0 or i1)"] if size > 3 else ["i0 != (not i0)"]
    rows = [
        y for y in patterns(size) if size <= 3 or (y[2] == (y[0] > y[1]) and y[3] <= y[0] + y[1])
    ]
    concepts = make("judgments", items(size), rules=rules)
    return concepts, rows, lambda words: [f"i{k}: yes" in words for k in range(size)]


def build_rankings(rng, size):
    names = "abcd"[: 2 + size // 3]

    def labels(order):
        return [order.index(a) < order.index(b) for a, b in combinations(names, 2)]

    rows = [labels(order) for order in permutations(names)]
    return make("rankings", ranking_items(names)), rows, lambda words: labels(words.split(" > "))


def network(rng, size):
    """A facility class on a ring with chords, and its distances by Floyd and Warshall."""
    graph = nx.empty_graph(items(size).names)
    for a, b in combinations(range(size), 2):
        if b == a + 1 or rng.random() < 0.4:
            graph.add_edge(f"i{a}", f"i{b}", length=float(rng.integers(1, 4)) / 10)
    distances = nx.floyd_warshall_numpy(graph, weight="length")
    return make("facility", items(size, graph=graph)), distances


def build_facility(rng, size):
    return network(rng, size)[0], np.eye(size), lambda words: np.eye(size)[int(words[-1])]


BUILDERS = {name[len("build_") :]: f for name, f in vars().items() if name.startswith("build_")}


def built(kind, seed, size):
    concepts, rows, read = BUILDERS[kind](np.random.default_rng(seed), size)
    return concepts, np.array(rows, dtype=float), read


@pytest.mark.parametrize("kind", BUILDERS)
def test_a_class_minimises_as_brute_force_does_ties_included(kind):
    for seed in range(28):
        concepts, rows, _ = built(kind, seed, 1 + seed % 7)
        whole = np.random.default_rng(seed).integers(-3, 4, size=(60, rows.shape[1]))
        whole[:30] //= 3
        whole[0] = 0
        assert_array_equal(concepts.minimise(whole * 0.1), rows[(whole @ rows.T).argmin(axis=1)])
        listed = concepts.all_concepts(10**4)
        assert list(dict.fromkeys(map(tuple, listed))) == list(dict.fromkeys(map(tuple, rows)))


@pytest.mark.parametrize("kind", BUILDERS)
def test_the_words_denote_the_concept(kind):
    for seed in range(14):
        concepts, rows, read = built(kind, seed, 1 + seed % 7)
        for row in rows:
            words = concepts.describe(row)
            assert set(concepts.geometry(row)) <= {"axes", "line", "order"}
            if read:
                assert_array_equal(read(words), row, err_msg=words)
            else:
                assert words == f"yes for {row.sum():.0f} of {len(row)} items"


@pytest.mark.parametrize("kind", BUILDERS)
def test_no_larger_set_is_shattered_than_the_vc_dimension(kind):
    for seed in range(5):
        concepts, rows, _ = built(kind, seed, 6)
        subsets = (np.array(chosen, dtype=bool) for chosen in patterns(rows.shape[1]))
        shattered = [s.sum() for s in subsets if len(set(map(tuple, rows[:, s]))) == 2 ** s.sum()]
        assert max(shattered) <= concepts.vc_dimension


def test_a_facility_costs_the_shortest_path():
    for size in range(1, 8):
        concepts, distances = network(np.random.default_rng(size), size)
        costs = concepts.costs(np.eye(size))
        assert_allclose(costs.offset[:, None] + costs.slope, distances)


def test_a_pool_in_single_precision_still_ranks_exactly(monkeypatch):
    monkeypatch.setattr(catalogue, "SMALL", 0)
    rng = np.random.default_rng(0)
    rows = rng.integers(2, size=(300, 9))[:, rng.integers(9, size=12)]
    concepts, coarse = explicit(rows), rng.integers(-1, 2, size=(40, 12))
    fine = coarse * 10**9 + rng.integers(-1, 2, size=coarse.shape)  # below float32's resolution
    for whole, unit in [(coarse, 1 / 12), (fine, 1e-10)]:
        assert_array_equal(concepts.minimise(whole * unit), rows[(whole @ rows.T).argmin(axis=1)])
        assert_allclose(concepts.catalogue.scores(whole * unit), whole @ rows.T * unit, atol=1e-13)


def test_a_counted_vocabulary_takes_the_commonest_words():
    known = items(3, text=["the cash prize", "the cash", "the lunch"])
    concepts = make("keywords", known, words=1)
    assert concepts.describe(np.array([1.0, 1, 0])) == "yes if at least 1 of: cash"


@pytest.mark.parametrize("form", ["features", "text"])
def test_classifiers_learn_the_other_table_and_are_minimised_exactly(form):
    rng = np.random.default_rng(0)

    def table(size):
        x = rng.normal(size=size)
        text = ["cash now" if value > 0 else "lunch now" for value in x]
        known = {"features": {"x": x, "kind": rng.choice(["a", "b"], size)}, "text": text}
        return {form: known[form]}, (x > 0).astype(float)

    (examples, labels), (known, truth) = table(80), table(30)
    known = items(30, **known, examples=(items(80, **examples), labels))
    concepts = make("classifiers", known, draws=3)
    pool = make("classifiers", known, draws=3).labelings()
    rows, whole = np.array(list(pool.values())), rng.integers(-2, 3, size=(20, 30))
    assert len(pool) == 9 and (rows == truth).mean() > 0.8
    assert_array_equal(concepts.minimise(whole * 0.1), rows[(whole @ rows.T).argmin(axis=1)])
    for row in rows:
        assert_array_equal(pool[concepts.describe(row.astype(float))], row)


@pytest.mark.parametrize(
    ("kind", "known", "options", "message"),
    [
        ("explicit", items(2), {}, "no concepts"),
        ("explicit", items(2), {"rows": [[0, 1], [1]]}, "'concept 1' must give"),
        ("explicit", items(2), {"rows": [[0, 1], [1, 0.5]]}, "'concept 1' must give"),
        ("others", items(2), {}, "nobody outside"),
        ("topics", items(2), {}, "topic"),
        ("thresholds", items(2), {}, "numeric item features"),
        ("stumps", items(1, features={"x": np.array([np.nan])}), {}, "no value for 'x'"),
        ("half-planes", items(1, features={"x": np.array([np.inf])}), {}, "uses 2 of"),
        ("intervals", items(1, features={"x": np.array([np.inf])}), {}, "no value for 'x'"),
        ("keywords", items(1, text=["the"]), {}, "no words"),
        ("keywords", items(1, text=["a b"]), {"words": ["a b"]}, "not one word"),
        ("judgments", items(1), {"rules": ["i0 and not i0"]}, "contradict"),
        ("judgments", items(1), {"rules": ["len(i0)"]}, "cannot read"),
        ("judgments", items(1), {"rules": ["i1"]}, "unknown proposition"),
        ("judgments", Items(["a b", "a-b"]), {"rules": ["a_b"]}, "both written a_b"),
        ("rankings", items(1), {}, "needs rankings"),
        ("facility", items(2, graph=nx.empty_graph(["i0", "i1"])), {}, "several pieces"),
        ("classifiers", items(1), {}, "train"),
    ],
)
def test_unusable_input_is_refused_in_words(kind, known, options, message):
    with pytest.raises(InputError, match=message):
        make(kind, known, **options).all_concepts(10)
