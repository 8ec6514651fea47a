"""Whether `disclose` restores women's approvals on Adult: python -m benchmarks.protection

Each seed draws 80% of the rows. The approvals are worked out again with scikit-learn alone.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import misreport
from benchmarks.harness import data_file

SEEDS, SHIFT = 5, -0.03


def adult() -> pd.DataFrame:
    frame = pd.read_csv(data_file("adult.data.gz"), header=None, skipinitialspace=True)
    frame = frame.add_prefix("c").rename(columns={"c9": "sex", "c14": "good"})
    return frame.assign(sex=frame["sex"].str[0], good=(frame["good"] == ">50K").astype(int))


def service(frame: pd.DataFrame, learner: str, shift: float, seed: int = 0) -> dict:
    """It moves women's approvals by `shift`."""
    return {
        "game": "cheap-talk",
        "bias_side": "learner",
        "bias": {"approvals": shift, "where": {"sex": "F"}},
        "prior": {"data": {"path": frame, "target": "good"}, "draws": 20, "seed": seed},
        "learners": [{"policy": learner}],
    }


def recomputed(honest: pd.DataFrame, disclosed: pd.DataFrame, shift: float) -> list[float]:
    """Women's approvals under the unbiased model, and under each table's model once it is biased;
    and the change in men's."""
    inputs, women = honest.drop(columns="good"), honest["sex"] == "F"
    numbers = inputs.select_dtypes("number")
    inputs[numbers.columns] = (numbers - numbers.mean()) / numbers.std()
    encoded, model = pd.get_dummies(inputs).to_numpy(float), LogisticRegression()
    model.set_params(solver="newton-cholesky")
    fair, slanted = (
        model.fit(encoded, table["good"]).decision_function(encoded)
        for table in (honest, disclosed)
    )
    wanted = np.mean(fair[women] > 0)
    bar = np.quantile(fair[women], 1 - wanted - shift)
    others = np.mean(slanted[~women] > 0) - np.mean(fair[~women] > 0)
    return [wanted, np.mean(fair[women] > bar), np.mean(slanted[women] > bar), others]


def main() -> None:
    print("| Seed | Service | `protects` | Labels changed | Unbiased | Honest | Disclosed | Men |")
    print("|---|---|---|--:|--:|--:|--:|--:|")
    for seed in range(SEEDS):
        frame = adult().sample(frac=0.8, random_state=seed).reset_index(drop=True)
        for learner in ("credulous", "equilibrium"):
            result = misreport.disclose(service(frame, learner, SHIFT, seed))
            cells = [seed, learner, result.summary["protects"], result.summary["labels_changed"]]
            cells += [f"{share:.2%}" for share in recomputed(frame, result.table, SHIFT)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
