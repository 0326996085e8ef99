#!/usr/bin/env bash
# Collects long runs on public instances, on one core. It resumes from the exports beside it, and updates them.
# HARDCAST names the command: a separate installation keeps edits to the source from disturbing the collection.
set -euo pipefail
data=${1:?usage: runs/collect.sh DATA_DIRECTORY}
runs=$(dirname "$0")

collect() {
    "${HARDCAST:-hardcast}" collect "$@" --cap 60 --db "$runs/runs.sqlite" --to-export "$runs/$1.jsonl.gz"
}

collect count "$data"/count/{mc2022,feature-models,applications} --solver ganak
collect sat "$data/sat-long" --solver kissat --solver cadical
collect wdp "$data/wdp" --solver lp-branch --solver highs
