"""The 20 busiest labelers of real tweets steer one keyword: python -m benchmarks.steering"""

import pandas as pd

import misreport
from benchmarks.harness import data_file


def scenario(keyword: str = "*biden*", steerers: int = 20) -> dict:
    """The table's training split, in which they call every tweet with the keyword offensive."""
    answers = pd.read_csv(data_file("offensive_answer.csv.gz"))
    answers = answers[answers["task"].str.startswith("train")]
    busiest = answers["worker"].value_counts().index[:steerers].tolist()
    steer = {"members": busiest, "policy": "steer", "options": {"segment": keyword, "label": 1}}
    return {
        "game": "crowd",
        "profile": {"path": answers},
        "learner": {"path": data_file("offensive_items.csv.gz"), "text": "text"},
        "labelers": [steer, {}] if steerers else [{}],
    }


def main() -> None:
    results = (
        misreport.run(scenario(steerers=0)),
        misreport.run(scenario()),
        misreport.remedy(scenario()),
    )
    for result in results:
        print(*result.findings, sep="\n")
        for panel in result.panels():
            print(f"\n{panel.title}", *map(" | ".join, (panel.columns, *panel.rows)), sep="\n")
        print()


if __name__ == "__main__":
    main()
