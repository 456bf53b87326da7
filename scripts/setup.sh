#!/usr/bin/env bash
# Gets a machine ready for the make targets. Each part does nothing when its result is already there.
#   scripts/setup.sh engine   a reachable Docker engine, base images and pip
#   scripts/setup.sh tools    the linters and test tools, in .tools/
#   scripts/setup.sh browser  Chromium, for the tests that look at a page outside a container
set -euo pipefail
cd "$(dirname "$0")/.."

# Both names are also in internal/caller/runner/docker/image.go.
official_image=node:26-slim
stand_in_prefix=dsh-testkit-base:node
node_majors=(26 24 22)
conda_tools=(shellcheck actionlint act)
# Built here, since it cannot read code for a newer Go than the one that built it.
linter=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

say() { printf 'setup: %s\n' "$*" >&2; }
stop() {
  say "$*"
  exit 1
}
have() { command -v "$1" >/dev/null; }
root_on_debian() { [[ $(id -u) == 0 && -f /etc/debian_version ]]; }
engine_answers() { have docker && docker version >/dev/null 2>&1; }
has_image() { docker image inspect "$1" >/dev/null 2>&1; }

apt_install() {
  say "installing $*"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

conda_create() {
  have micromamba || stop "install micromamba (https://mamba.readthedocs.io), which fetches: ${*:2}"
  micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

start_engine() {
  engine_answers && return
  [[ -z ${DOCKER_HOST:-} ]] || stop "no engine answers at DOCKER_HOST=$DOCKER_HOST: start it, or unset the variable"
  root_on_debian || stop "no Docker engine answers: install and start one (https://docs.docker.com/get-docker/)"
  have dockerd || apt_install docker.io
  local log=/var/log/dsh-testkit-dockerd.log
  say "starting dockerd (log: $log)"
  # Our containers have no network, so the engine need not touch the machine's.
  setsid dockerd --bridge=none --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false \
    </dev/null >"$log" 2>&1 &
  for _ in {1..300}; do
    engine_answers && return
    sleep 0.2
  done
  stop "dockerd did not start: see $log"
}

need_node() {
  [[ $(node --version 2>/dev/null) == v26.* ]] || stop "install Node 26 (https://nodejs.org/), and put it first on the PATH"
}

# conda-forge builds Node 26 without Temporal, which the official build has and plugins may use.
copy_own_node() {
  need_node
  local prefix
  prefix=$(dirname "$(dirname "$(node --print process.execPath)")")
  mkdir -p "$1"
  (cd "$prefix" && cp --archive --parents bin/{node,npm,npx} lib/node_modules/npm include/node "$1")
}

# As bare as the official slim image (no git, no compiler), so that a missing tool shows here too.
build_stand_ins() (
  root_on_debian || stop "cannot pull $official_image: load it, or set DSH_TESTKIT_BASE_IMAGE to a Debian image with Node 26"
  have mmdebstrap || apt_install mmdebstrap
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mmdebstrap --quiet --variant=apt --include=libatomic1 bookworm "$work/root"
  for program in node npm npx; do
    ln -s "/opt/node/bin/$program" "$work/root/usr/local/bin/$program"
  done
  for major in "$@"; do
    say "no image registry answers; building $stand_in_prefix$major"
    rm -rf "$work/root/opt/node"
    if [[ $major == "${node_majors[0]}" ]]; then
      copy_own_node "$work/root/opt/node"
    else
      conda_create "$work/root/opt/node" --relocate-prefix /opt/node --always-copy "nodejs=$major"
    fi
    tar -C "$work/root" -c . |
      docker import --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - "$stand_in_prefix$major" >/dev/null
  done
)

# Where pulling works, dsh-test pulls the other versions of Node when it first needs them.
get_base_images() {
  local major missing=()
  if [[ -n ${DSH_TESTKIT_BASE_IMAGE:-} ]] || has_image "$official_image"; then
    return
  fi
  for major in "${node_majors[@]}"; do
    has_image "$stand_in_prefix$major" || missing+=("$major")
  done
  ((${#missing[@]} == 0)) || docker pull --quiet "$official_image" >/dev/null 2>&1 || build_stand_ins "${missing[@]}"
}

# The current hosts are wheels, which dsh-test downloads with this machine's pip.
get_pip() {
  have pip3 && return
  root_on_debian || stop "install pip, so that pip3 is on the PATH"
  apt_install python3-pip
}

get_tools() {
  local wanted program
  need_node
  for program in curl git unzip; do
    have "$program" && continue
    root_on_debian || stop "install $program"
    apt_install "$program"
  done
  wanted="${conda_tools[*]} $linter $(cksum <internal/dsh/probe/package.json)"
  [[ $(cat .tools/installed 2>/dev/null) == "$wanted" ]] && return
  say "installing ${conda_tools[*]} in .tools/"
  rm -rf .tools
  conda_create "$PWD/.tools" "${conda_tools[@]}"
  GOBIN=$PWD/.tools/bin go install "$linter"
  npm install --prefix internal/dsh/probe --no-package-lock --silent
  echo "$wanted" >.tools/installed
}

get_browser() {
  if have chromium-headless-shell || have chromium; then
    return
  fi
  root_on_debian || stop "install Chromium, so that chromium or chromium-headless-shell is on the PATH"
  apt_install chromium-headless-shell fonts-dejavu-core
}

have go || stop "install Go 1.27 or later (https://go.dev/dl/)"
for part in "$@"; do
  case $part in
    engine)
      start_engine
      get_base_images
      get_pip
      ;;
    tools) get_tools ;;
    browser) get_browser ;;
    *) stop "unknown part '$part': use engine, tools or browser" ;;
  esac
done
