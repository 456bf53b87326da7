#!/usr/bin/env bash
# The action's first step. It gets dsh-test from the release that this tree records, checked against the
# committed SHA-256, or else builds it from this tree. Outputs: path and cache-root.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"
# shellcheck source=scripts/action/digests.sh
source scripts/action/digests.sh

reason="Could not get dsh-test; the step's log has the cause."
stop() {
  reason=$*
  exit 1
}
report_failure() {
  [[ $? == 0 ]] && return
  echo "::error title=DSH Testkit::$reason"
  printf 'exit-code=3\nverdict=infrastructure_error\n' >>"$GITHUB_OUTPUT"
  exit 3
}
trap report_failure EXIT

case $(uname -s) in
  Linux) os=linux extension=tar.gz program=dsh-test ;;
  Darwin) os=darwin extension=tar.gz program=dsh-test ;;
  MINGW* | MSYS* | CYGWIN*) os=windows extension=zip program=dsh-test.exe ;;
  *) stop "dsh-test runs on Linux, macOS and Windows, not on $(uname -s)." ;;
esac
case ${RUNNER_ARCH:-$(uname -m)} in
  X64 | x86_64 | amd64) arch=amd64 ;;
  ARM64 | aarch64 | arm64) arch=arm64 ;;
  *) stop "dsh-test runs on amd64 and arm64, not on ${RUNNER_ARCH:-$(uname -m)}." ;;
esac

# Forward slashes suit both bash and native programs on Windows.
home=${RUNNER_TEMP//\\//}/dsh-testkit
mkdir -p "$home"
inputs=$(build_inputs_hash)
version=$(recorded version)

# The runner unpacks an action under _actions/OWNER/NAME/REF. The context is only the second choice,
# since inside another action it names the outer one.
own_repository() {
  if [[ ${GITHUB_ACTION_PATH//\\//} =~ /_actions/([^/]+/[^/]+)/ ]]; then
    echo "${BASH_REMATCH[1]}"
  else
    echo "${ACTION_REPOSITORY:-}"
  fi
}

# Sets archive to the verified download, or to nothing when there is none to be had.
fetch_release() {
  local name=dsh-test_${version}_${os}_$arch.$extension repository expected actual
  repository=$(own_repository)
  expected=$(recorded "$name")
  archive=
  if [[ -z $version ]]; then
    echo "This tree records no release."
  elif [[ $inputs != "$(recorded inputs)" ]]; then
    echo "This tree differs from release v$version."
  elif [[ -z $repository || -z $expected ]]; then
    echo "No release is known for this copy of the action on $os/$arch."
  elif [[ -f $home/$name ]] || download "$GITHUB_SERVER_URL/$repository/releases/download/v$version/$name" "$home/$name"; then
    # A copy from an earlier step is checked again.
    actual=$(sha256 <"$home/$name")
    if [[ $actual != "$expected" ]]; then
      rm -f "$home/$name"
      stop "Refusing $name: its SHA-256 is $actual, and the action's tree records $expected."
    fi
    echo "Verified $name."
    archive=$home/$name
  else
    echo "Could not download $name from $repository."
  fi
}

download() {
  curl --disable --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 120 \
    --max-filesize 200000000 --output "$2.part" "$1" && mv "$2.part" "$2"
}

unpack_release() {
  directory=$(mktemp -d "$home/bin.XXXXXX")
  if [[ $os == windows ]]; then
    unzip -q "$archive" -d "$directory"
  else
    tar -xzf - -C "$directory" <"$archive"
  fi
}

# setup-go would change the caller's PATH. Any Go from 1.21 on fetches the toolchain that go.mod asks for.
find_go() {
  local candidate found=
  for candidate in "${RUNNER_TOOL_CACHE:-$home}"/go/*/*/bin/go; do
    [[ -x $candidate ]] && found=$candidate
  done
  command -v go || echo "$found"
}

# The caller's flags, workspace and toolchain choice stay out, and so do its caches unless it exports them.
go_build() {
  GOOS=$1 GOARCH=$arch CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS='-mod=readonly -modcacherw' \
    GOCACHE=${GOCACHE:-$home/go-build} GOMODCACHE=${GOMODCACHE:-$home/go-modules} \
    "$go" build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=0.0.0-source.g${inputs:0:12}" -o "$2" ./cmd/dsh-test
}

build_source() {
  directory=$home/source-$inputs
  [[ -x $directory/$program ]] && return
  go=$(find_go)
  [[ -n $go ]] || stop "No prebuilt dsh-test fits, and there is no Go to build one. Use a released version of the action, or install Go 1.21 or later first."
  echo "Building dsh-test from source."
  # Elsewhere than on Linux, the container needs a Linux build as its worker.
  [[ $os == linux ]] || go_build linux "$directory/dsh-test-linux-$arch"
  go_build "$os" "$directory/$program"
}

fetch_release
if [[ -n $archive ]]; then
  unpack_release
else
  build_source
fi
{
  echo "path=$directory/$program"
  echo "cache-root=${DSH_TESTKIT_CACHE:-$home/cache}"
} >>"$GITHUB_OUTPUT"
