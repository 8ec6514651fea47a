"""The scenarios that come with the package."""

from importlib.resources import files


def bundled() -> dict[str, str]:
    """Each one's text, by name."""
    entries = sorted(files(__name__).iterdir(), key=lambda entry: entry.name)
    tomls = (entry for entry in entries if entry.name.endswith(".toml"))
    return {entry.name.removesuffix(".toml"): entry.read_text("utf-8") for entry in tomls}
