// DEFINE: %{run} = mlir-runner -e main --entry-point-result=void \
// DEFINE:   --shared-libs=%llvm_libs/libmlir_c_runner_utils.so,%llvm_libs/libomp.so
// RUN: %opt %s %{sequence}=relayout_to_llvm | %{run} | FileCheck %s
// RUN: %opt %s %{sequence}=relayout_to_llvm_openmp | %{run} | FileCheck %s

// Writes 10 * i + j into the first `%rows` rows, through a stack buffer.
func.func @number(%out: memref<3x4xindex>, %rows: index) {
  %ten = arith.constant 10 : index
  scf.forall (%i, %half) in (%rows, 1) {
    scf.forall (%j) in (4) {
      %slot = memref.alloca() : memref<index>
      %tens = arith.muli %i, %ten : index
      %value = arith.addi %tens, %j : index
      memref.store %value, %slot[] : memref<index>
      %read = memref.load %slot[] : memref<index>
      memref.store %read, %out[%i, %j] : memref<3x4xindex>
    }
  }
  return
}

func.func @print_numbered(%rows: index) {
  %c0 = arith.constant 0 : index
  %out = memref.alloc() : memref<3x4xindex>
  linalg.fill ins(%c0 : index) outs(%out : memref<3x4xindex>)
  call @number(%out, %rows) : (memref<3x4xindex>, index) -> ()
  %all = vector.transfer_read %out[%c0, %c0], %c0 : memref<3x4xindex>, vector<3x4xindex>
  vector.print %all : vector<3x4xindex>
  memref.dealloc %out : memref<3x4xindex>
  return
}

func.func @print_mask(%bound: index) {
  %mask = vector.create_mask %bound : vector<4xi1>
  vector.print %mask : vector<4xi1>
  return
}

func.func @print_scalars(%x: f32, %n: i32, %rows: vector<2x2xf32>) {
  %erf = math.erf %x : f32
  vector.print %erf : f32
  %z = complex.create %x, %x : complex<f32>
  %abs = complex.abs %z : complex<f32>
  vector.print %abs : f32
  %power = math.ipowi %n, %n : i32
  %two = arith.constant 2 : i32
  %half = arith.ceildivsi %power, %two : i32
  %positive = arith.cmpi sgt, %half, %two : i32
  cf.assert %positive, "too small"
  vector.print %half : i32
  %sum = vector.multi_reduction <add>, %rows, %x [0, 1] : vector<2x2xf32> to f32
  vector.print %sum : f32
  return
}

// 4 KB a million times over would overflow the stack if it piled up.
func.func @reuse_stack() {
  scf.forall (%i) in (1000000) {
    %slot = memref.alloca() : memref<512xindex>
    %c0 = arith.constant 0 : index
    memref.store %i, %slot[%c0] : memref<512xindex>
  }
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  // CHECK: ( ( 0, 1, 2, 3 ), ( 0, 0, 0, 0 ), ( 0, 0, 0, 0 ) )
  call @print_numbered(%c1) : (index) -> ()
  // CHECK: ( ( 0, 1, 2, 3 ), ( 10, 11, 12, 13 ), ( 20, 21, 22, 23 ) )
  call @print_numbered(%c3) : (index) -> ()

  // CHECK: ( 1, 1, 1, 0 )
  call @print_mask(%c3) : (index) -> ()
  // CHECK: ( 1, 1, 1, 1 )
  %huge = arith.constant 4294967297 : index
  call @print_mask(%huge) : (index) -> ()
  // CHECK: ( 0, 0, 0, 0 )
  %negative = arith.constant -4294967295 : index
  call @print_mask(%negative) : (index) -> ()

  // CHECK: 0.842701
  // CHECK-NEXT: 1.41421
  // CHECK-NEXT: 14
  // CHECK-NEXT: 11
  %x = arith.constant 1.0 : f32
  %n = arith.constant 3 : i32
  %rows = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
  call @print_scalars(%x, %n, %rows) : (f32, i32, vector<2x2xf32>) -> ()

  call @reuse_stack() : () -> ()
  return
}
