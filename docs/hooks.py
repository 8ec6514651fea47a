"""MkDocs hooks. The pages are written to be read in the repository, next to `examples`."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]


def on_files(files: Any, config: Any) -> Any:
    for path in (ROOT / "examples").rglob("*.py"):
        page = f"# {path.name}\n\n```python\n{path.read_text('utf-8')}```\n"
        name = f"{path.relative_to(ROOT).as_posix()}.md"
        files.append(
            File.generated(config, name, content=page, inclusion=InclusionLevel.NOT_IN_NAV)
        )
    return files


def on_page_markdown(markdown: str, **context: Any) -> str:
    """A file's name becomes a line above its text, which is all that plain Markdown can show."""
    markdown = re.sub(r'^```(\w+) title="(.+)"$', r"`\2`\n\n```\1", markdown, flags=re.MULTILINE)
    return re.sub(r"\]\(\.\./(examples/.+?\.py)\)", r"](\1.md)", markdown)
