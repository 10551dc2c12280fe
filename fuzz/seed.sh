#!/usr/bin/env bash
# Starts each fuzz target's corpus, from the file tests, some random programs, and what Sedge makes of them.
set -euo pipefail
cd "$(dirname "$0")/.."

sedge=target/release/sedge
corpus=fuzz/corpus
mkdir -p $corpus/{sir,llvm,assembly,ptx,elf,xe,guest}

little_endian() {
  local byte
  for ((byte = 0; byte < $2; byte++)); do
    printf '%b' "\\x$(printf %02x $(($1 >> 8 * byte & 255)))"
  done
}

# One sector of an .xe file, for the first tile, with a file's bytes in it.
sector() {
  local size
  size=$(wc -c <"$2")
  little_endian "$1" 4
  little_endian $((size + 20)) 8
  head -c 16 /dev/zero
  cat "$2"
  head -c 4 /dev/zero
}

for seed in {1..60}; do
  $sedge fuzz --seeds "$seed" --print >"$corpus/sir/$seed.sir"
done
find tests -name '*.sir' -size -6k -exec cp --backup=numbered {} $corpus/sir \;
find tests ir/tests jit -name '*.ll' -size -12k -exec cp {} $corpus/llvm \;
cp jit/examples/*.ptx $corpus/ptx

for file in "$corpus"/sir/*.sir; do
  name=$(basename "$file" .sir)
  $sedge compile --target ptx --emit asm "$file" -o "$corpus/ptx/$name" 2>/dev/null || continue
  for target in hexagon xcore spu; do
    $sedge compile --target $target --emit asm "$file" -o "$corpus/assembly/$name.$target" 2>/dev/null || continue
    $sedge compile --target $target --emit obj "$file" -o "$corpus/elf/$name.$target"
  done
done

printf 'func @main() -> i32 {\n ret 3\n}\n' >$corpus/sir/main.sir
for target in hexagon xcore spu; do
  $sedge compile --target $target --memory 64K --emit exe $corpus/sir/main.sir -o $corpus/elf/main.$target
done
{
  printf 'XMOS\2\0\0\0'
  sector 2 $corpus/elf/main.xcore
  sector 5 /dev/null
  little_endian $((0x5555)) 4
  little_endian 0 8
} >$corpus/xe/main.xe
