"""Writes docs/settings.md from the settings' declarations.

Run it in the repository's root: `.venv/bin/python tests/support/settings_page.py`.
"""

from pathlib import Path
from typing import get_args

from rose._cli.flags import flag_of
from rose._pipeline.settings import SETTINGS
from rose._settings import Group

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"
INTRODUCTION = """\
<!-- tests/support/settings_page.py writes this page. Edit a setting's help text in the code. -->

# Settings

```python
reasoner = rose.Rose(paths=10, min_confidence=0.6)
```

```sh
rose run questions.csv --paths 10 --min-confidence 0.6
```

Each setting is a keyword of `rose.Rose` and a flag of `rose ask`, `run`, `eval` and `serve`.
Unless it takes a function, it is also a key in [a server's config file](serving.md#tasks).

Other pages describe how to choose the [model and embedder](models.md), the [pool](pools.md) and the
[method](method.md#the-methods), and the options of [a run](files.md). `--help` lists every flag.
"""


def settings_page():
    lines = [INTRODUCTION]
    for group in get_args(Group):
        lines += [f"## {group.capitalize()}", "", "| Keyword | Flag | Meaning |"]
        lines.append("| --- | --- | --- |")
        lines += [_row(name, s) for name, s in SETTINGS.items() if s.group == group]
        lines.append("")
    return "\n".join(lines)


def _row(name, setting):
    flags = f"`{flag_of(name)}`"
    if setting.kind == "switch":
        flags += f", `{flag_of(f'no_{name}')}`"
    if setting.kind == "texts":
        flags += ", repeatable"
    meaning = setting.help.replace("|", r"\|")
    return f"| `{name}` | {flags} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(settings_page(), encoding="utf-8")
