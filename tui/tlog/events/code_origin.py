"""Whose code a file is, judged by its path alone.

Tracebacks give whole paths. py-spy and Cython start theirs at the package: `torch/nn/module.py`.
"""

from __future__ import annotations

import re
import sys
from enum import Enum, auto
from functools import lru_cache


class Origin(Enum):
    USER = auto()  # also a checkout that is installed as editable
    PACKAGE = auto()  # installed, which the job itself may be
    RUNTIME = auto()  # Python, PyTorch, and code that they or an installer generate


_RUNTIME = re.compile(
    r"""^<(?!ipython|stdin|python-input|cell|command)  # <frozen runpy>, <string>, but no notebook
      | /(?:lib(?:64)?/python\d[\d.]*t?|Lib)/(?!(?:site|dist)-packages/)
      | (?:^|-packages/|/pytorch/|\.egg/)(?:torch|triton)/
      | /torch/(?:_\w+[/.]|(?:autograd|cuda|distributed|fx|multiprocessing|nn|optim|utils)/)
      | torchinductor_ | /c[a-z2-7]{51}\.py$  # Inductor's cache, wherever it is kept
      | /[\w.]+_(?:propagate|edge_updater)_\w{8}\.py$  # PyG's, from a template
      # A console script is in an environment's bin, where `proj/bin/train` is not.
      | (?:^|^/usr|^/usr/local|/\.local|^/nix/store/[^/]+|(?:envs|tools)/[^/]+
          |(?:env|conda|forge|mamba|python)[^/]*)/bin/[\w-]+$
      | /bin/(?:torchrun|accelerate|deepspeed|ray|vllm)$
      | ^(?:asyncio|collections|concurrent|ctypes|encodings|http|importlib|json|logging
          |multiprocessing|pathlib|re|unittest|urllib|zipfile)/""",
    re.VERBOSE,
)
_PACKAGE = re.compile(
    r"""(?:site|dist)-packages/ | \.egg/ | /modules/(?:transformers|datasets)_modules/
      | ^[^/].*/.*\.(?:pyx|pxi)$""",
    re.VERBOSE,
)
_STANDARD_FILES = {f"{name}.py" for name in sys.stdlib_module_names - {"code", "profile", "trace"}}


@lru_cache(maxsize=1 << 14)
def origin_of(file: str) -> Origin:
    path = file[-1000:].replace("\\", "/")
    if path in _STANDARD_FILES or _RUNTIME.search(path):
        return Origin.RUNTIME
    return Origin.PACKAGE if _PACKAGE.search(path) else Origin.USER
