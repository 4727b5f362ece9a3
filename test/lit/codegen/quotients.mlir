// RUN: relayout-opt %s --relayout-cpu=print-plan -o /dev/null 2>&1 | FileCheck %s

// One step of i1 may pass any number of source rows, so a loop over those rows
// would do far more trips than there are elements.
// CHECK: else loops [i0 < n2, i1 < n3], scalar
func.func @reshaped(%source: memref<?x?xf32, strided<[?, 1]>>, %rows: index, %columns: index,
                    %dest: memref<?x?xf32>) {
  %view = bufferization.to_tensor %source restrict : memref<?x?xf32, strided<[?, 1]>> to tensor<?x?xf32>
  %flat = tensor.collapse_shape %view [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %matrix = tensor.expand_shape %flat [[0, 1]] output_shape [%rows, %columns]
      : tensor<?xf32> into tensor<?x?xf32>
  %empty = tensor.empty(%columns, %rows) : tensor<?x?xf32>
  %flipped = linalg.transpose ins(%matrix : tensor<?x?xf32>) outs(%empty : tensor<?x?xf32>) permutation = [1, 0]
  bufferization.materialize_in_destination %flipped in restrict writable %dest
      : (tensor<?x?xf32>, memref<?x?xf32>) -> ()
  return
}
