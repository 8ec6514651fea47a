"""A user policy of your own. Run this file, or pass it to any command with --plugin."""

import numpy as np

import misreport


class Coy(misreport.UserPolicy):
    """Exaggerates, and blurs its report by `fog` to look less deliberate."""

    name = "coy"

    def __init__(self, fog: float = 0.1) -> None:
        self.fog = fog

    def report(self, view: misreport.UserView) -> np.ndarray:
        reports = view.truth + view.bias
        reports[:, 0] += view.rng.normal(0, self.fog, len(reports))
        return reports


if __name__ == "__main__":
    print(misreport.run(misreport.load("crawford-sobel", {"users.policy": "coy"})))
