// RUN: %opt %s %{sequence}=relayout_to_llvm_openmp | FileCheck %s --implicit-check-not=omp.parallel
// RUN: %opt %s %{sequence}=relayout_to_llvm | FileCheck %s --check-prefix=SERIAL --implicit-check-not=omp.
// SERIAL: llvm.func @work

func.func private @work(index)

// CHECK-LABEL: llvm.func @run_time_count
// CHECK: llvm.cond_br %{{.*}}, ^[[TEAM:.*]], ^[[ALONE:.*]]
// CHECK: ^[[TEAM]]:
// CHECK: omp.parallel
// CHECK-NEXT: omp.wsloop nowait schedule(dynamic = %{{.*}} : i64, nonmonotonic)
// CHECK: llvm.call @work
// CHECK: omp.terminator
// CHECK: llvm.call @work
func.func @run_time_count(%n: index) {
  scf.forall (%i) in (%n) {
    func.call @work(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: llvm.func @one_iteration
func.func @one_iteration() {
  scf.forall (%i) = (0) to (8) step (8) {
    func.call @work(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: llvm.func @nested
// CHECK: omp.parallel
// CHECK: collapse(2)
// CHECK: llvm.call @work
// CHECK-NOT: llvm.call @work
func.func @nested() {
  scf.forall (%i, %j) in (1, 4) {
    scf.forall (%k) in (4) {
      func.call @work(%k) : (index) -> ()
    }
  }
  return
}
