"""relayout-run, as a user calls it. NumPy checks its naive lowering in turn."""

import io
import json
import subprocess

import ml_dtypes
import numpy as np
import pytest

from devtools import toolchain

PACK = """
func.func @pack(%a: tensor<?x?xT>, %b: tensor<?x?x4x2xT>, %fill: T) -> tensor<?x?x4x2xT> {
  %0 = linalg.pack %a padding_value(%fill : T) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
      inner_tiles = [4, 2] into %b : tensor<?x?xT> -> tensor<?x?x4x2xT>
  return %0 : tensor<?x?x4x2xT>
}
"""
F32_PACK = PACK.replace("T", "f32")
PACK_FLAGS = ("--shape=1=3x2x4x2", "--value=2=1")

SHIFT = """
func.func @shift(%a: tensor<4xi32>, %fill: i32) -> tensor<4xi32> {
  %0 = tensor.pad %a low[-1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : i32
  } : tensor<4xi32> to tensor<4xi32>
  return %0 : tensor<4xi32>
}
"""


@pytest.fixture
def run(tmp_path):
    """Runs the tool on a payload, in a folder with a space in its name."""
    folder = tmp_path / "my files"
    folder.mkdir()

    def call(payload, *flags, inputs=(), status=0):
        (folder / "in.mlir").write_text(payload)
        command = [toolchain.BUILD / "bin/relayout-run", folder / "in.mlir", *flags]
        for position, contents in dict(inputs).items():
            (folder / f"{position}.npy").write_bytes(contents)
            command.append(f"--input={position}={folder}/{position}.npy")
        if not any(flag.startswith("--seconds") for flag in flags):
            command.append("--seconds=0")
        done = subprocess.run(
            [*command, f"--output-dir={folder}/out"], capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        done.outputs = {path.stem: np.load(path) for path in folder.glob("out/*.npy")}
        return done

    return call


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data


def packed(rows):
    padded = np.ones((8, 6), rows.dtype)
    padded[:7, :5] = rows
    return padded.reshape(2, 4, 3, 2).transpose(2, 0, 1, 3)


ROWS = np.arange(35, dtype=np.float32).reshape(7, 5)


@pytest.mark.parametrize(
    "contents",
    [
        npy(ROWS),
        npy(ROWS, (2, 0)),
        npy(ROWS, (3, 0)),
        npy(np.asfortranarray(ROWS)),
        npy(ROWS.astype(">f4")),
        with_header('{"shape":(7L,5L),"fortran_order":False,"descr":"<f4"}\n', ROWS.tobytes()),
    ],
    ids=["plain", "version 2", "version 3", "fortran", "big-endian", "other writer"],
)
def test_reads_every_spelling_of_an_array(run, contents):
    done = run(F32_PACK, *PACK_FLAGS, inputs={0: contents})
    np.testing.assert_array_equal(done.outputs["result0"], packed(ROWS))


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("i1", np.bool_),
        ("i4", ml_dtypes.int4),
        ("i8", np.uint8),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("bf16", ml_dtypes.bfloat16),
        ("f16", np.float16),
        ("index", np.int64),
        ("complex<f64>", np.complex128),
    ],
)
def test_element_types(run, element, dtype):
    rows = (ROWS % 7).astype(dtype)
    done = run(PACK.replace("T", element), *PACK_FLAGS, inputs={0: npy(rows)})
    assert done.outputs["result0"].tobytes() == packed(rows).tobytes()


HEADER = "{{'descr': '<f4', 'fortran_order': False, 'shape': {}}}"
BROKEN = {
    "the file is empty": b"",
    "not a .npy file": b"1.0,2.0\n3.0,4.0\n",
    "zip archive": b"PK\3\4" + npy(ROWS),
    "format version is 4.0": b"\x93NUMPY\4\0" + npy(ROWS)[8:],
    "cut off inside its header": npy(ROWS)[:50],
    "cut off: its header announces 140 bytes of data, and 137 follow": npy(ROWS)[:-3],
    "too long": npy(ROWS) + npy(ROWS),
    "pickled Python objects": npy(np.array([{}, []], dtype=object)),
    "records": npy(np.zeros(3, [("x", "f4")])),
    "dtype '<U1' is not a number type": npy(["a"]),
    "dtype is 'f8', but f32 needs 'f4'": npy(ROWS.astype(np.float64)),
    "dtype is 'i4', but f32 needs 'f4'": npy(ROWS.astype(np.int32)),
    "the shape [35] does not fit": npy(ROWS.ravel()),
    "expected a size from 0": with_header(HEADER.format("(-7, 5)")),
    "overflows 64 bits": with_header(HEADER.format((2**62, 2**62))),
    "it lacks 'shape'": with_header("{'descr': '<f4', 'fortran_order': False}"),
    "'descr' is unknown or repeated": with_header("{'descr': '<f4', 'descr': '<f8'}"),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_names_what_is_wrong_with_a_file(run, cause):
    done = run(F32_PACK, *PACK_FLAGS, inputs={0: BROKEN[cause]}, status=2)
    assert cause in done.stderr
    assert "0.npy" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "argument 0 (tensor<?x?xf32>): give its sizes with --shape 0="),
        (["--shape=7x5"], "start with the argument's position"),
        (["--shape=3=7x5"], "the function has 3 arguments"),
        (["--shape=0=7,5"], "'7,5' is not a shape"),
        (["--shape=0=7x5", "--input=0=a.npy"], "argument 0 is set twice"),
        (["--input=0=absent.npy"], "No such file"),
        (["--shape=0=4000000000x4000000000"], "does not fit in this machine's memory"),
        (["--shape=0=7x5", "--shape=1=3x2x4x2", "--value=2=1,5"], "'1,5' is not a value"),
        (["--shape=0=70x5", *PACK_FLAGS], "the packed shape does not fit the unpacked one"),
        (["--shape=0=7x5", *PACK_FLAGS, "--sequence=absent"], "there is no sequence @absent"),
        (["--function=absent"], "0 functions called 'absent'; it defines pack"),
        (["--density=2"], "--density must lie between 0 and 1"),
        (["--library=absent.mlir"], "cannot load the sequences"),
    ],
)
def test_names_what_is_wrong_with_the_flags(run, flags, cause):
    assert cause in run(F32_PACK, *flags, status=2).stderr


def test_refuses_a_type_that_it_cannot_pass(run):
    done = run("func.func @f(%a: tensor<*xf32>) { return }", status=2)
    assert "cannot pass tensor<*xf32>" in done.stderr


def test_a_mismatch_is_located_and_fails(run):
    # Upstream's folder takes this pad for its source.
    schedule = """
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @fold(%root: !transform.any_op {transform.readonly}) {
        %f = transform.structured.match ops{["func.func"]} in %root
            : (!transform.any_op) -> !transform.any_op
        transform.apply_patterns to %f {
          transform.apply_patterns.canonicalization
        } : !transform.any_op
        transform.yield
      }
    }"""
    flags = ["--sequence=relayout_cpu", "--sequence=fold", "--value=1=9", "--json"]
    done = run(SHIFT + schedule, *flags, inputs={0: npy(np.int32([5, 5, 6, 9]))}, status=1)
    ours, folded = json.loads(done.stdout)["sequences"]
    assert (ours["values"], folded["values"]) == ("match", "mismatch")
    assert folded["mismatches"] == ["result0: 2 of 4 values differ; at [1] it is 5, not 6"]
    assert done.outputs["result0"].tolist() == [5, 6, 9, 9]


def test_counts_bytes(run, monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
    payload = """
    func.func @f(%in: memref<10xi32>, %out: memref<1xindex>) {
      %kept = memref.alloc() : memref<100xi8>
      %address = memref.extract_aligned_pointer_as_index %kept : memref<100xi8> -> index
      linalg.fill ins(%address : index) outs(%out : memref<1xindex>)
      return
    }"""
    report = json.loads(run(payload, "--json", "--no-check").stdout)
    (row,) = report["sequences"]
    assert report["bytes_written"] == 8
    assert (row["bytes_allocated"], row["bytes_leaked"], row["values"]) == (100, 100, "unchecked")
    assert row["share_of_memcpy"] == pytest.approx(report["memcpy"]["seconds"] / row["seconds"])


def test_a_long_run_shows_progress(run):
    assert " s] " in run(SHIFT, "--seconds=2.2").stderr


def test_strided_buffers_and_mixed_results(run):
    payload = """
    !from = memref<3x4xf32, strided<[-9, 2], offset: 5>>
    !to = memref<4x3xf32, strided<[?, ?], offset: ?>>
    func.func @f(%from: !from, %to: !to, %b: i8, %x: f64) -> (i8, f64, i8, !from) {
      linalg.transpose ins(%from : !from) outs(%to : !to) permutation = [1, 0]
      return %b, %x, %b, %from : i8, f64, i8, !from
    }"""
    source = ROWS[:3, :4]
    outputs = run(payload, "--value=2=-3", "--value=3=0.5", inputs={0: npy(source)}).outputs
    assert [outputs[f"result{i}"] for i in range(3)] == [-3, 0.5, -3]
    np.testing.assert_array_equal(outputs["result3"], source)
    np.testing.assert_array_equal(outputs["argument1"], source.T)


def test_hlo_pad(run):
    payload = """
    func.func @f(%a: tensor<3xi32>, %fill: tensor<i32>) -> tensor<8xi32> {
      %0 = "stablehlo.pad"(%a, %fill) <{edge_padding_low = array<i64: -1>,
          edge_padding_high = array<i64: 2>, interior_padding = array<i64: 2>}>
          : (tensor<3xi32>, tensor<i32>) -> tensor<8xi32>
      return %0 : tensor<8xi32>
    }"""
    done = run(payload, inputs={0: npy(np.int32([1, 2, 3])), 1: npy(np.int32(9))})
    assert done.outputs["result0"].tolist() == [9, 9, 2, 9, 9, 3, 9, 9]


def test_sparse_argument_and_result(run):
    payload = """
    #csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
    func.func @f(%a: tensor<7x5xf32, #csr>) -> tensor<9x8xf32, #csr> {
      %zero = arith.constant 0.0 : f32
      %0 = tensor.pad %a low[2, 1] high[0, 2] {
      ^bb0(%i: index, %j: index):
        tensor.yield %zero : f32
      } : tensor<7x5xf32, #csr> to tensor<9x8xf32, #csr>
      return %0 : tensor<9x8xf32, #csr>
    }"""
    done = run(payload, inputs={0: npy(ROWS % 3)})
    np.testing.assert_array_equal(done.outputs["result0"], np.pad(ROWS % 3, [(2, 0), (1, 2)]))


@pytest.mark.parametrize(
    "flags", [["--emit-bytecode"], ["--mlir-print-op-generic", "--mlir-print-debuginfo"]]
)
def test_reads_mlir_as_tools_save_it(flags, tmp_path):
    toolchain.opt(SHIFT, *flags, "-o", str(tmp_path / "saved"))
    command = [toolchain.BUILD / "bin/relayout-run", tmp_path / "saved", "--seconds=0", "--json"]
    assert json.loads(toolchain.run(command))["sequences"][0]["values"] == "match"


def test_a_function_that_makes_and_frees_a_sparse_tensor(run):
    payload = """
    #csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
    !sparse = tensor<7x5xf32, #csr>
    func.func @f(%a: tensor<7x5xf32>) -> tensor<7x5xf32> {
      %0 = sparse_tensor.convert %a : tensor<7x5xf32> to !sparse
      %1 = sparse_tensor.convert %0 : !sparse to tensor<7x5xf32>
      bufferization.dealloc_tensor %0 : !sparse
      return %1 : tensor<7x5xf32>
    }"""
    np.testing.assert_array_equal(run(payload, inputs={0: npy(ROWS)}).outputs["result0"], ROWS)


def test_refuses_a_function_that_frees_its_argument(run):
    payload = "func.func @f(%a: memref<4xf32>) { memref.dealloc %a : memref<4xf32> return }"
    assert "frees its argument 0" in run(payload, status=2).stderr
