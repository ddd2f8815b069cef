#!/usr/bin/env bash
# A nightly job: score the corpus, retry a failed run (which resumes), and say what needs a person.
config=$(dirname "$0")/nightly.toml
for pause in 0 60 600; do # seconds, for an outage to pass
    sleep "$pause"
    factorscore score --config "$config" "$@" > nightly.txt
    status=$?
    [ "$status" -eq 1 ] || break
done
case $status in
    0) ;;
    3) echo "A gate failed: see scores/report.html. If you meant the change, run $0 --accept" ;;
    *) echo "The run failed with status $status." ;;
esac
exit "$status"
