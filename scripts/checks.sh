# What check-packages and check-wheels share. It moves to a scratch folder outside the checkout.
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

step() { echo "${0##*/} (${SECONDS}s): $*"; }
fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

quietly() {
  "$@" >log 2>&1 || {
    cat log >&2
    fail "failed: $*"
  }
}

# prints TEXT COMMAND...
prints() {
  quietly "${@:2}"
  grep -qF -- "$1" log || fail "expected '$1' from $2, got: $(cat log)"
}

# check_command PYTHON_ENVIRONMENT
check_command() {
  quietly "$1/bin/python" -c 'import numpy; numpy.save("pair.npy", numpy.float32([1, 2]))'
  prints tf1:88ee1bf66fd2334b "$1/bin/tenfold" hash pair.npy
  prints '"mean": 1.5' "$1/bin/tenfold" stats pair.npy --json
  prints "wrote pair.html" "$1/bin/tenfold" report pair.npy -o pair.html
}
