"""The built-in games, one folder each. A folder is imported when a scenario names its game."""

FOLDERS = {
    "cheap-talk": "misreport.games.cheap_talk",
    "signaling": "misreport.games.signaling",
    "vote": "misreport.games.committee",
    "labeling": "misreport.games.committee",
    "crowd": "misreport.games.crowd",
    "leaderboard": "misreport.games.leaderboard",
}
