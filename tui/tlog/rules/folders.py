"""The folders where packs and the cache live."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs.unix import Unix

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the repository's rules/ as tlog/packs. A checkout reads them where they are.
BUILT_IN = _PACKAGE / "packs" if (_PACKAGE / "packs").is_dir() else _PACKAGE.parent.parent / "rules"
# The XDG folders, on macOS too.
USER = Unix("tlog")


def user_folders() -> list[Path]:
    """The user's and the project's, where they exist."""
    folders = (USER.user_config_path / "rules", _project_rules())
    return [folder for folder in folders if folder and os.path.isdir(folder)]


def _project_rules() -> Path | None:
    """`.tlog/rules` of the current folder, or of the nearest parent that has one."""
    try:
        here = Path.cwd()
    except OSError:  # the current folder was deleted
        return None
    candidates = (folder / ".tlog" / "rules" for folder in (here, *here.parents))
    return next(filter(os.path.isdir, candidates), None)
