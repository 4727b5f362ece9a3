// Each pass prints what its sequence prints.
// DEFINE: %{name} =
// DEFINE: %{pass} =
// DEFINE: %{compare} = %opt %s %{sequence}=%{name} -o %t.sequence && \
// DEFINE:   %opt %s --pass-pipeline='builtin.module(%{pass})' -o %t.pass && diff %t.sequence %t.pass

// REDEFINE: %{name} = relayout_lower
// REDEFINE: %{pass} = func.func(relayout-lower)
// RUN: %{compare}
// RUN: FileCheck %s --check-prefix=LOWER < %t.pass
// LOWER: linalg.transpose

// REDEFINE: %{name} = relayout_cpu_prepare
// REDEFINE: %{pass} = relayout-cpu-prepare
// RUN: %{compare}
// RUN: FileCheck %s --check-prefix=PREPARE < %t.pass
// PREPARE: relayout.move

// REDEFINE: %{name} = relayout_cpu
// REDEFINE: %{pass} = relayout-cpu
// RUN: %{compare}

// The two halves, around stock bufferization.
// RUN: relayout-opt %s --relayout-cpu-prepare --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --relayout-cpu-emit | FileCheck %s --check-prefix=HALVES --implicit-check-not=relayout.
// HALVES: scf.for

// Options reach the code generator.
// RUN: relayout-opt %s --relayout-cpu=vector-bits=128 | FileCheck %s --check-prefix=NARROW --implicit-check-not="vector<16xf32>"
// NARROW: vector<4xf32>
// RUN: relayout-opt %s --relayout-cpu='vector-bits=512 l2-bytes=65536 print-plan' --relayout-to-llvm=openmp 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WIDE
// WIDE: remark:
// WIDE-DAG: omp.parallel
// WIDE-DAG: vector<16xf32>
// RUN: not relayout-opt %s --relayout-cpu=vector-bits=100 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: {{.*}}vector

// The plugin also loads as a pass plugin.
// RUN: mlir-opt --load-pass-plugin=%build/lib/RelayoutPlugin.so %s \
// RUN:   --pass-pipeline='builtin.module(relayout-cpu,relayout-to-llvm)' | FileCheck %s --check-prefix=LLVM
// LLVM: llvm.func @pack

func.func @pack(%rows: tensor<512x256xf32>, %tiles: tensor<32x256x16x1xf32>) -> tensor<32x256x16x1xf32> {
  %0 = linalg.pack %rows inner_dims_pos = [0, 1] inner_tiles = [16, 1]
      into %tiles : tensor<512x256xf32> -> tensor<32x256x16x1xf32>
  return %0 : tensor<32x256x16x1xf32>
}
