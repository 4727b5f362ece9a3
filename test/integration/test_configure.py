import subprocess

from devtools import toolchain


def refusal_to_configure(folder, *options):
    command = ["cmake", "-S", toolchain.ROOT, "-B", folder / "build", "-G", "Ninja", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    return " ".join(done.stderr.split())


def test_another_mlir_version_gets_a_clear_message(tmp_path):
    (tmp_path / "MLIRConfig.cmake").write_text(
        "set(LLVM_VERSION_MAJOR 19)\nset(LLVM_PACKAGE_VERSION 19.1.7)\n"
    )
    message = refusal_to_configure(tmp_path, f"-DMLIR_DIR={tmp_path}")
    assert f"Relayout needs MLIR 22, but {tmp_path} holds MLIR 19.1.7" in message


def test_an_old_compiler_gets_a_clear_message(tmp_path):
    pose_as_gcc_12 = ["-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_FLAGS=-U__GNUC__ -D__GNUC__=12"]
    message = refusal_to_configure(tmp_path, *pose_as_gcc_12)
    assert "Relayout needs GCC 16 or clang 22" in message
    assert "is version 12." in message
