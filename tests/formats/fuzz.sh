#!/usr/bin/env bash
# Fuzzes the .npy, ImageJ and OME parsers for some seconds each: tests/formats/fuzz.sh [SECONDS [PARSER...]]
# Findings land in out/fuzz. Once mended, each belongs in tests/formats/seeds, which the tests replay.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-120}
parsers=("${@:2}")
((${#parsers[@]})) || parsers=(npy imagej ome)
flags=(-std=c++20 -O1 -I. "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all)

mkdir -p out/fuzz
objects=()
for name in byte_store codec dataset description file fits_header imagej limits npy ome rearrange samples text wcs; do
  objects+=("out/fuzz/$name.o")
  ${CXX:-clang++} "${flags[@]}" -c "app/formats/$name.cpp" -o "${objects[-1]}"
done
for parser in "${parsers[@]}"; do
  mkdir -p "out/fuzz/$parser-corpus"
  ${CXX:-clang++} "${flags[@]}" -DPARSER="$parser" tests/formats/fuzz_formats.cpp "${objects[@]}" -lfmt -lpugixml \
    -o "out/fuzz/$parser"
  "out/fuzz/$parser" -max_total_time="$seconds" -timeout=5 -artifact_prefix="out/fuzz/$parser-" \
    "out/fuzz/$parser-corpus" "tests/formats/seeds/$parser"
done
