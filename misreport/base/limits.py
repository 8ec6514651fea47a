"""The sizes past which input is refused, before the memory is taken."""

from dataclasses import dataclass

from misreport.base.errors import InputError


@dataclass(frozen=True)
class Limit:
    what: str
    most: int

    def check(self, count: float, fix: str) -> None:
        if count > self.most:
            shown = f"{round(count):,}" if count < 1e15 else "far too many"
            raise InputError(f"{shown} {self.what}; the limit is {self.most:,}. {fix}")


AGENTS = Limit("agents", 2_000_000)
LEARNERS = Limit("learners", 1_000)
ROUNDS = Limit("rounds", 1_000_000)
STATE = Limit("values of agent state", 100_000_000)
RECORDS = Limit("recorded values held in memory", 400_000_000)
RESULT_BYTES = Limit("bytes in a result folder", 500_000_000_000)
LINKS = Limit("network links", 5_000_000)
SUPPORT = Limit("support points", 10_000)
NOISY_SUPPORT = Limit("support points under noise", 2_000)
CELLS = Limit("equilibrium cells", 300)
UNIFORM_CELLS = Limit("equilibrium cells of a uniform prior", 100_000)
EFG_TYPES = Limit("types in an .efg file", 20)
EFG_OUTCOMES = Limit("outcomes in an .efg file (types times messages times actions)", 200_000)
TYPES = Limit("types in a signaling game", 1_000)
ACTIONS = Limit("actions in a signaling game", 200)
MESSAGES = Limit("messages in a signaling game", 1_000)
COSTLY = Limit("outcomes of costly messages (types times messages times actions)", 2_000_000)
FILE_BYTES = Limit("bytes in a file", 500_000_000)
FEATURES = Limit("encoded features", 5_000)
ENCODED = Limit("cells in the encoded table", 200_000_000)
CLASSES = Limit("classes in a target", 50)
SUPPLIERS = Limit("suppliers", 1_000)
PERIODS = Limit("periods (use years or quarters, and not dates)", 60)
SEGMENTS = Limit("values in a column of segments", 100)
DRAWN_ROWS = Limit("rows over all draws", 100_000_000)
PARAMETERS = Limit("parameters over all trained models", 100_000_000)
LABELS = Limit("labels (labelers times items)", 50_000_000)
CROWD_LABELS = Limit("labels from a crowd", 20_000_000)
VOTES = Limit("votes between pairs", 50_000_000)
CONTESTANTS = Limit("contestants on a leaderboard", 1_000)
BEST_RESPONSES = Limit("best-responding labelers times the crowd's labels", 20_000_000)
SEARCHERS = Limit("agents who search for a better report", 2_000)
CONCEPTS = Limit("concepts in a pool", 1_000_000)
POOL = Limit("cells in a pool (concepts times distinct items)", 500_000_000)
PLANE_POINTS = Limit("distinct points for half-planes", 3_000)
ALTERNATIVES = Limit("alternatives to rank", 16)
PROPOSITIONS = Limit("propositions", 20)
NODES = Limit("nodes in a facility graph", 50_000)
PROGRAM = Limit("variables in the linear program", 20_000)
CONSTRAINTS = Limit("constraints in the linear program", 100_000)
ACTION = Limit("choices in one action of an environment", 2_000)
CONTROLLED = Limit("agents whom an environment controls", 10_000)
RUNS = Limit("runs", 100_000)
