#!/usr/bin/env bash
# Runs "go test" for Windows under Wine, in a prefix that it then removes.
# On Debian: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32
set -euo pipefail
for program in wine wineboot wineserver x86_64-w64-mingw32-gcc; do
	command -v $program >/dev/null || { echo "$program is not on PATH: install Wine and MinGW" >&2; exit 1; }
done
work=$(mktemp -d)
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver -k || true; wineserver -w; rm -rf "$work"' EXIT
mkdir "$WINEPREFIX"
# Wine's own services would otherwise start with the first test, and hold its output open.
wineserver -p
wineboot -i >"$work/boot.log" 2>&1 || { cat "$work/boot.log" >&2; exit 1; }

dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
[ -e "$dll" ] || x86_64-w64-mingw32-gcc -shared -o "$dll" "$(dirname "$0")/prng.c" -ladvapi32

# Wine 8 lacks the call that os.RemoveAll tries first, so Go is made to use its fallback.
echo 'package windows; func init() { TestDeleteatFallback = true }' >"$work/fallback.go"
printf '{"Replace": {"%s": "%s"}}' "$(go env GOROOT)/src/internal/syscall/windows/fallback_windows.go" "$work/fallback.go" >"$work/overlay.json"

HOOKS_TEST_ALL= GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go test -overlay "$work/overlay.json" -exec wine "$@"
