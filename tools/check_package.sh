#!/usr/bin/env bash
# Install the wheel, and then the sdist, outside the checkout, and diagnose a sample log with each.
# The argument is a Python that has `build`.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache

"$1" -m build --sdist --wheel --outdir "$work/dist" "$checkout" >/dev/null
"$1" -m venv "$work/venv"
cd "$work"
cp "$checkout/sample_logs/leaf-inplace.log" run.log

for package in dist/*.whl dist/*.tar.gz; do
    venv/bin/pip install -q --no-compile "$package"
    installed=$(echo venv/lib/*/site-packages/tlog)
    diff -r -x __pycache__ -x packs "$checkout/tui/tlog" "$installed"
    diff -r "$checkout/rules" "$installed/packs"

    code=0
    report=$(venv/bin/tlog failures run.log) || code=$?
    if [[ $code != 1 || $report != *'Rank 2 failed first: In-place write'* ]]; then
        echo "$package: tlog failures exited $code, and printed: $report" >&2
        exit 1
    fi
    venv/bin/tlog --help >/dev/null  # imports every command, without the developers' extras
    venv/bin/python -c 'import tlog.app.explorer'
    echo "$package works"
    venv/bin/pip uninstall -q -y tlog-explorer
done
