#!/usr/bin/env bash
# Downloads a released archive, and puts its binary in a folder only if the checksum is the given one.
set -euo pipefail

if (($# != 3)); then
  echo "usage: install.sh URL SHA256 FOLDER" >&2
  exit 2
fi
url=$1 folder=$3
# The whole line of a .sha256 file will do.
read -r wanted _ <<<"$(tr 'A-F\r' 'a-f ' <<<"$2")"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
curl --fail --silent --show-error --location --retry 3 --output "$scratch/archive" --url "$url"

# macOS has only shasum, and small Linux images only sha256sum.
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
read -r got _ < <("${sum[@]}" <"$scratch/archive")
if [[ $got != "$wanted" ]]; then
  echo "$url has the SHA-256 $got, and not $wanted. Nothing was installed." >&2
  exit 1
fi

tar -xzf "$scratch/archive" -C "$scratch" --strip-components 1
mkdir -p "$folder"
install -m 755 "$scratch/trueup" "$folder/trueup"
"$folder/trueup" --version
