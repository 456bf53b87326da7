#!/usr/bin/env bash
# Makes the npm tarballs in dist/npm/ from the archives in dist/: one for each platform, and dsh-test,
# which has them as optional dependencies. None has an install script.
#   scripts/release/pack-npm.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/../.."

version=${1:?usage: pack-npm.sh VERSION}
# npm's provenance check compares this with the repository that publishes.
repository=${GITHUB_SERVER_URL:-https://github.com}/${GITHUB_REPOSITORY:-org/dsh-testkit}
out=$PWD/dist/npm
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$out"
mkdir -p "$out/platforms"

# Arguments: the package's name, the rest of its manifest, and the directory for its tarball.
pack() {
  cat >"$work/$1/package.json" <<MANIFEST
{
  "name": "$1",
  "version": "$version",
  "license": "MIT",
  "repository": {"type": "git", "url": "git+$repository.git"},
  $2
}
MANIFEST
  (cd "$work/$1" && npm pack --loglevel=warn --pack-destination "$3")
}

optional=
for os in linux darwin windows; do
  for arch in amd64 arm64; do
    platform=${os/windows/win32} cpu=${arch/amd64/x64}
    name=dsh-test-$platform-$cpu archive=dist/dsh-test_${version}_${os}_$arch
    mkdir "$work/$name"
    if [[ $os == windows ]]; then
      unzip -q "$archive.zip" -d "$work/$name"
    else
      tar -xzf "$archive.tar.gz" -C "$work/$name"
    fi
    # pnpm keeps the executable bit of a packed file. Yarn must unpack the package to run it.
    pack "$name" "\"description\": \"The dsh-test binary for $platform on $cpu\",
  \"os\": [\"$platform\"], \"cpu\": [\"$cpu\"], \"preferUnplugged\": true" "$out/platforms"
    optional+="${optional:+, }\"$name\": \"$version\""
  done
done

mkdir "$work/dsh-test"
cp LICENSE README.md "$work/dsh-test"
install -m 755 scripts/release/npm-launcher.js "$work/dsh-test/dsh-test.js"
pack dsh-test "\"description\": \"Takes a DeepSeek Harness plugin through its whole lifecycle on the real host, in a container\",
  \"bin\": {\"dsh-test\": \"dsh-test.js\"},
  \"engines\": {\"node\": \">=26\"},
  \"optionalDependencies\": {$optional}" "$out"
