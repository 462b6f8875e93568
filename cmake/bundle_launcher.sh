#!/bin/sh
# Runs maxent with the bundle's libraries, and with cuFFT from the host's CUDA toolkit.
bundle=$(dirname "$(readlink -f "$0")")/..
export LD_LIBRARY_PATH="$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:${CUDA_HOME:-/usr/local/cuda}/lib64"
exec "$bundle/libexec/maxent" "$@"
