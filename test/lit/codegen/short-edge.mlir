// RUN: relayout-opt %s --relayout-cpu='vector-bits=128 l1-bytes=512 l2-bytes=2048 llc-bytes=4096' | FileCheck %s

// The last tile of rows has one row, which may come from the source or be padding.
// CHECK-LABEL: func @one_row(
// CHECK:         vector.store
func.func @one_row(%in: tensor<?x7xf16>, %fill: f16) -> tensor<129x11xf16> {
  %padded = tensor.pad %in low[0, 3] high[1, 1] {
  ^bb0(%y: index, %x: index):
    tensor.yield %fill : f16
  } : tensor<?x7xf16> to tensor<129x11xf16>
  return %padded : tensor<129x11xf16>
}
