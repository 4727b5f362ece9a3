# Runs checks one after the other, past failures, and counts them. Source it
# after setup.sh. A script that another one calls adds to its caller's count.

if [[ -z ${RELAYOUT_REPORTS:-} ]]; then
  export RELAYOUT_REPORTS=$RELAYOUT_BUILD/reports
  rm -rf "$RELAYOUT_REPORTS"
  mkdir -p "$RELAYOUT_REPORTS"
  trap 'finish $?' EXIT
fi

# stage NAME COMMAND... counts as one check, or as the cases of NAME.xml if the
# command writes that JUnit report into $RELAYOUT_REPORTS.
stage() {
  local status=0
  echo "== $1"
  "${@:2}" || status=$?
  echo "$status" >"$RELAYOUT_REPORTS/$1.status"
}

finish() {
  (($1 == 0)) || echo "$1" >"$RELAYOUT_REPORTS/set-up.status"
  python3 scripts/tally.py "$RELAYOUT_REPORTS" || exit 1
}
