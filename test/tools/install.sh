#!/bin/sh
# Installs the MCP servers and OpenAI clients that the tests run, into this folder. Needs npm and python3.
set -eu
cd "$(dirname "$0")"

npm install --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt
