import subprocess

from devtools import toolchain


def test_another_mlir_version_gets_a_clear_message(tmp_path):
    (tmp_path / "MLIRConfig.cmake").write_text(
        "set(LLVM_VERSION_MAJOR 19)\nset(LLVM_PACKAGE_VERSION 19.1.7)\n"
    )
    command = ["cmake", "-S", toolchain.ROOT, "-B", tmp_path / "build", f"-DMLIR_DIR={tmp_path}"]
    done = subprocess.run([*command, "-G", "Ninja"], capture_output=True, text=True)
    assert done.returncode != 0
    message = " ".join(done.stderr.split())
    assert f"Relayout needs MLIR 22, but {tmp_path} holds MLIR 19.1.7" in message
