"""Sparse pads through @relayout_sparse and the stock sparsifier, in both runtime modes."""

import io
import signal
from dataclasses import replace

import numpy as np
import pytest

from devtools import toolchain
from devtools.sparse import campaign, programs
from devtools.sparse.consumers import NAMED, Consumer
from devtools.sparse.payloads import Pad, Payload, Read, make_case
from devtools.sparse.programs import Case, Output
from devtools.sparse.tensors import Encoding, Level, Tensor, constant

CSR = Encoding.of("dense", "compressed")
DCSR = Encoding.of("compressed", "compressed")
DCSC = Encoding([Level(1, "compressed"), Level(0, "compressed")])
COO = Encoding.of("compressed(nonunique)", "singleton")
BSR = Encoding(
    [
        Level(0, "dense", "floordiv", 2),
        Level(1, "compressed", "floordiv", 2),
        Level(0, "dense", "mod", 2),
        Level(1, "dense", "mod", 2),
    ]
)
SMALL = np.array([[0.0, 2, 0, -1], [0, 0, 0, 0], [3, 0, 0, 4]])
PADDED = np.pad(SMALL, 1)


def narrow(encoding):
    return replace(encoding, pos_width=8, crd_width=8)


def pad_of(values, encoding, low, high, *, dynamic=False, **options):
    shape = [
        size + before + after for size, before, after in zip(values.shape, low, high, strict=True)
    ]
    dims = range(values.ndim) if dynamic else ()
    source = Tensor(values.shape, "f32", (), encoding)
    result = Tensor(shape, "f32", dims, encoding)
    return Pad(source, result, values, low, runtime_amounts=dims, **options)


def returned(*arguments, **options):
    return Payload(pad_of(*arguments, **options), ["return"])


def convolution(grid, channels, filters, last_level, density, dilation=1):
    random = np.random.default_rng(channels)
    sites = (1, grid, grid, 1 if last_level == "dense" else channels)
    values = (random.random(sites) < density) * random.integers(1, 4, (1, grid, grid, channels))
    encoding = Encoding.of("dense", "compressed", "compressed", last_level)
    extents = {"n": 1, "h": grid, "w": grid, "f": filters, "H": 3, "W": 3, "c": channels}
    ones, name = {"h": 1, "w": 1}, "conv_2d_nhwc_hwcf"
    consumer = Consumer(NAMED[name], "dot", extents, ones, dict.fromkeys("hw", dilation), name)
    _, weights, output = (random.integers(-3, 4, shape) for shape in consumer.shapes())
    read = Read(
        consumer, Tensor(weights.shape, "f32"), weights, Tensor(output.shape, "f32"), output
    )
    halo = [0, dilation, dilation, 0]
    return Payload(pad_of(values, encoding, halo, halo), [read])


def pad_text(result, source, from_, to, low=(1, 1), high=(1, 1), value="%zero"):
    return f"""
      {result} = tensor.pad {source} low{list(low)} high{list(high)} {{
      ^bb0(%i: index, %j: index):
        tensor.yield {value} : {from_.element}
      }} : {from_} to {to}"""


SOURCE, RESULT = Tensor((3, 4), "f32", (), CSR), Tensor((5, 6), "f32", (), CSR)
PAD = pad_text("%padded", "%source", SOURCE, RESULT)
EACH = """linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
    affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>]}"""


def written(name, body, result, expected, source=SOURCE, values=SMALL, tolerance=None):
    """A function that `body` makes `%result` of `%source` in, and a caller that outputs it."""
    writes = programs.list_entries if result.encoding else programs.write_tensor
    lines = [
        f"func.func @{name}_kernel(%source: {source}) -> {result} {{",
        "%zero = arith.constant 0.0 : f32\n%one = arith.constant 1.0 : f32",
        body,
        f"return %result : {result}\n}}\nfunc.func @{name}() {{",
        *programs.insert_entries("%source", source, values),
        f"%result = func.call @{name}_kernel(%source) : ({source}) -> {result}",
        *writes("%result", result),
        f"bufferization.dealloc_tensor %result : {result}",
        f"bufferization.dealloc_tensor %source : {source}",
        "return\n}",
    ]
    output = Output(np.asarray(expected), result.element, tolerance, result.encoding)
    return Case(name, "\n".join(lines), [output])


def zeros(type_):
    return f"""
      %zeros = {constant(np.zeros(type_.shape), type_.element)}
      %init = bufferization.alloc_tensor() copy(%zeros) : {type_}"""


def uses_that_need_the_tensor():
    twice = Tensor((7, 7), "f32", (), CSR)
    outer = pad_text("%result", "%padded", RESULT, twice, (2, -1), (0, 2), "%one")
    expected = np.pad(PADDED[:, 1:], ((2, 0), (0, 2)), constant_values=1)
    yield written("pad_of_pad", PAD + outer, twice, expected)

    shifted = pad_text("%other", "%source", SOURCE, RESULT, (2, 0), (0, 2))
    add = f"""
      %empty = tensor.empty() : {RESULT}
      %result = linalg.add ins(%padded, %other : {RESULT}, {RESULT})
          outs(%empty : {RESULT}) -> {RESULT}"""
    expected = PADDED + np.pad(SMALL, ((2, 0), (0, 2)))
    yield written("two_pads", PAD + shifted + add, RESULT, expected)

    # The sparsifier folds this op away, so the padded tensor is what is returned.
    times_one = f"""
      %empty = tensor.empty() : {RESULT}
      %result = {EACH} ins(%padded : {RESULT}) outs(%empty : {RESULT}) {{
      ^bb0(%x: f32, %o: f32):
        %same = arith.mulf %x, %one : f32
        linalg.yield %same : f32
      }} -> {RESULT}"""
    yield written("folded_away", PAD + times_one, RESULT, PADDED)

    part, around = replace(SOURCE, shape=(2, 3)), replace(SOURCE, shape=(4, 5))
    sliced = f"%part = tensor.extract_slice %source[1, 1] [2, 3] [1, 1] : {SOURCE} to {part}"
    sliced += pad_text("%result", "%part", part, around)
    yield written("pad_of_slice", sliced, around, np.pad(SMALL[1:, 1:], 1))

    other = replace(RESULT, encoding=COO)
    convert = f"\n%result = sparse_tensor.convert %padded : {RESULT} to {other}"
    yield written("converted", PAD + convert, other, PADDED)

    present = f"""{zeros(RESULT.dense())}
      %result = {EACH} ins(%padded : {RESULT}) outs(%init : {RESULT.dense()}) {{
      ^bb0(%x: f32, %o: f32):
        %marked = sparse_tensor.unary %x : f32 to f32 present = {{
        ^bb0(%entry: f32):
          sparse_tensor.yield %one : f32
        }} absent = {{}}
        %sum = arith.addf %o, %marked : f32
        linalg.yield %sum : f32
      }} -> {RESULT.dense()}"""
    yield written("semiring", PAD + present, RESULT.dense(), PADDED != 0)


def special_values():
    vector = Tensor((5,), "f32")
    weights = np.array([np.inf, 1, 2, np.nan, 3, -np.inf])
    product = f"""{zeros(vector)}
      %weights = {constant(weights, "f32")}
      %result = linalg.matvec ins(%padded, %weights : {RESULT}, tensor<6xf32>)
          outs(%init : {vector}) -> {vector}"""
    yield written("annihilates", PAD + product, vector, [0, 1, 0, 15, 0])

    maximum = f"""
      %lowest = {constant(np.full(5, -np.inf), "f32")}
      %init = bufferization.alloc_tensor() copy(%lowest) : {vector}
      %result = linalg.reduce {{ arith.maximumf }} ins(%padded : {Tensor((5, 4), "f32", (), CSR)})
          outs(%init : {vector}) dimensions = [1]"""
    rows = pad_text(
        "%padded", "%source", SOURCE, replace(RESULT, shape=(5, 4)), (1, 0), (1, 0), "%one"
    )
    negative = np.array([[-1.0, -2, -3, -4], [-1, 0, -3, -4], [0, 5, 0, 0]])
    yield written("absent_in_max", rows + maximum, vector, [1, -1, 0, 5, 1], values=negative)

    yield make_case("negative_zero", returned(SMALL, CSR, [1, 0], [0, 2], value=-0.0))
    runtime = {"value": -0.0, "value_from": "argument"}
    yield make_case("runtime_negative_zero", returned(SMALL, COO, [1, 0], [0, 2], **runtime))


def unusual_storage():
    dense = RESULT.dense()
    convert = "\n%result = sparse_tensor.convert %padded : {} to " + str(dense)

    groups = Encoding(
        [
            Level(0, "dense"),
            Level(1, "dense", "floordiv", 4),
            Level(1, "structured[2, 4]", "mod", 4),
        ]
    )
    source, result = replace(SOURCE, encoding=groups), replace(RESULT, encoding=groups)
    pairs = np.array([[0.0, 2, 0, -1], [5, 6, 0, 0], [3, 0, 0, 4]])
    body = pad_text("%padded", "%source", source, result) + convert.format(result)
    yield written("two_of_four", body, dense, np.pad(pairs, 1), source, pairs)

    blocks = np.arange(24.0).reshape(4, 6) % 5
    yield make_case("across_blocks", returned(blocks, BSR, [1, 3], [1, -1]))

    # Unused places lie between the rows.
    loose = Encoding.of("dense", "loose_compressed")
    source, result = replace(SOURCE, encoding=loose), replace(RESULT, encoding=loose)
    body = f"""
      %positions = arith.constant dense<[3, 5, 1, 1, 6, 8]> : tensor<6xindex>
      %coordinates = arith.constant dense<[2, 2, 2, 1, 3, 2, 0, 3]> : tensor<8xindex>
      %values = {constant(np.array([9, 9, 9, 2, -1, 9, 3, 4]), "f32")}
      %gaps = sparse_tensor.assemble (%positions, %coordinates), %values
          : (tensor<6xindex>, tensor<8xindex>), tensor<8xf32> to {source}
      {pad_text("%padded", "%gaps", source, result) + convert.format(result)}
      %is_copy = sparse_tensor.has_runtime_library
      scf.if %is_copy {{
        bufferization.dealloc_tensor %gaps : {source}
      }}"""
    yield written("gaps", body, dense, PADDED)


def extreme_shapes_and_types():
    yield make_case(
        "all_cropped", Payload(pad_of(SMALL, COO, [-3, 2], [2, 0]), ["dense", "return"])
    )
    nothing = pad_of(SMALL, DCSR, [-1, 0], [-2, 1], value=1)
    yield make_case("empty_result", Payload(nothing, ["dense", "sizes"]))
    yield make_case("empty_source", returned(SMALL[:0], DCSR, [1, 0], [1, 0], value=2))

    # A sum of booleans is an `or`.
    rows = Tensor((5,), "i8")
    body = f"""{PAD}
      %false = arith.constant dense<false> : tensor<5xi1>
      %init = bufferization.alloc_tensor() copy(%false) : tensor<5xi1>
      %any = linalg.reduce ins(%padded : {RESULT}) outs(%init : tensor<5xi1>) dimensions = [1]
          (%x: f32, %o: i1) {{
        %is_negative = arith.cmpf olt, %x, %zero : f32
        %either = arith.ori %o, %is_negative : i1
        linalg.yield %either : i1
      }}
      %empty = tensor.empty() : {rows}
      %result = linalg.copy {{cast = #linalg.type_fn<cast_unsigned>}} ins(%any : tensor<5xi1>)
          outs(%empty : {rows}) -> {rows}
      bufferization.dealloc_tensor %any : tensor<5xi1>"""
    yield written("boolean", body, rows, (PADDED < 0).any(axis=1))

    weighted = f"""{PAD}{zeros(RESULT.dense())}
      %result = {EACH} ins(%padded : {RESULT}) outs(%init : {RESULT.dense()}) {{
      ^bb0(%x: f32, %o: f32):
        %column = linalg.index 1 : index
        %whole = arith.index_cast %column : index to i32
        %weight = arith.sitofp %whole : i32 to f32
        %sum = math.fma %x, %weight, %o : f32
        linalg.yield %sum : f32
      }} -> {RESULT.dense()}"""
    yield written("indexed", weighted, RESULT.dense(), PADDED * np.arange(6) + 0)


def narrow_widths():
    """Coordinates and positions that need all eight bits."""
    for name, encoding in {"csr": CSR, "dcsr": DCSR, "dcsc": DCSC, "coo": COO}.items():
        far = [253, 252], [0, 0]
        yield make_case(f"far_{name}", returned(SMALL, narrow(encoding), *far))
        yield make_case(
            f"far_dynamic_{name}", returned(SMALL, narrow(encoding), *far, dynamic=True)
        )
        yield make_case(f"full_{name}", returned(SMALL, narrow(encoding), [6, 6], [7, 6], value=1))
    loose = narrow(Encoding.of("compressed", "loose_compressed"))
    yield make_case("full_loose", returned(SMALL, loose, [6, 6], [7, 6], value=1))
    yield make_case("full_bsr", returned(SMALL[:2], narrow(BSR), [13, 13], [13, 13], value=1))
    # Each row is listed once, although its coordinate has the top bit set.
    source = replace(SOURCE, encoding=replace(DCSR, crd_width=8))
    far, count = replace(source, shape=(203, 4)), Tensor((), "index")
    body = f"""{pad_text("%padded", "%source", source, far, (200, 0), (0, 0))}
      %rows = sparse_tensor.coordinates %padded {{level = 0 : index}} : {far} to memref<?xi8>
      %first = arith.constant 0 : index
      %count = memref.dim %rows, %first : memref<?xi8>
      %result = tensor.from_elements %count : {count}"""
    yield written("unique_rows", body, count, 2, source)
    # A folded pad has no coordinates of its own.
    yield make_case("beyond", Payload(pad_of(SMALL, narrow(DCSR), [300, 0], [0, 1]), ["dense"]))


def test_corners_are_right_and_leak_nothing():
    groups = uses_that_need_the_tensor, special_values, unusual_storage, narrow_widths
    groups += (extreme_shapes_and_types,)
    programs.check([case for group in groups for case in group()], valgrind=True)


@pytest.mark.parametrize("vector_bits", campaign.VECTOR_BITS)
def test_random_payloads(vector_bits):
    seeds = range(vector_bits, vector_bits + 40)
    failure = campaign.find_failure(seeds, vector_bits, valgrind=vector_bits == 256)
    assert not failure, failure


def test_convolutions_of_several_chunks_and_large_filters():
    payloads = [
        convolution(30, 3, 21, "dense", 0.9),
        convolution(30, 3, 8, "compressed", 0.5),
        convolution(12, 3, 16, "compressed", 0.3, dilation=2),
        convolution(12, 40, 140, "compressed", 0.02),  # Too few entries to pack the filter for.
        convolution(12, 40, 100, "compressed", 0.6),
    ]
    programs.check([make_case(f"conv{i}", payload) for i, payload in enumerate(payloads)])


def test_a_dense_size_of_trillions_costs_nothing():
    size = 2**31 + 5
    source = Tensor((3, 4), "f32", (), DCSR)
    huge = Tensor((size + 3, size + 4), "f32", (), DCSR)
    transposed, back = replace(huge, encoding=DCSC), Tensor((5, 6), "f32", (), DCSR)
    grow, shrink = (size - 1, size - 1), (2 - size, 2 - size)
    round_trip = pad_text("%huge", "%source", source, transposed, grow)
    round_trip += pad_text("%result", "%huge", transposed, back, shrink, (0, 0))
    total = Tensor((), "f32")
    reduce = f"""{pad_text("%huge", "%source", source, huge, grow)}{zeros(total)}
      %result = linalg.reduce {{ arith.addf }} ins(%huge : {huge}) outs(%init : {total})
          dimensions = [0, 1]"""
    programs.check(
        [
            written("round_trip", round_trip, back, PADDED, source),
            written("total", reduce, total, SMALL.sum(), source),
        ]
    )


@pytest.mark.parametrize(
    ("payload", "modes", "message"),
    [
        (
            returned(SMALL, narrow(CSR), [0, 253], [0, 0], dynamic=True),
            programs.MODES,
            "does not fit crdWidth = 8",
        ),
        (
            returned(SMALL, narrow(COO), [7, 6], [7, 6], value=1, value_from="argument"),
            programs.MODES,
            "does not fit posWidth = 8",
        ),
        (
            returned(SMALL, narrow(CSR), [6, 6], [7, 6], value=1, dynamic=True),
            programs.MODES[1:],
            "needs the top bit of posWidth = 8",
        ),
        (
            returned(SMALL[:2], BSR, [1, 0], [0, 0], dynamic=True),
            programs.MODES[:1],
            "not a multiple of the sparse block size",
        ),
    ],
)
def test_what_does_not_fit_at_run_time_asserts(payload, modes, message):
    folded = programs.fold(programs.make_module([make_case("overflow", payload)]))
    for mode in modes:
        done = programs.execute(folded, mode, runner=("stdbuf", "--output=0"))
        assert done.returncode == -signal.SIGABRT
        assert message.encode() in done.stdout


def accumulations(operation, other, output):
    """A pad with a border, a zero `%init`, and the text of `operation` into a given destination."""
    prelude = f"""{pad_text("%padded", "%source", SOURCE, RESULT, value="%one")}{zeros(output)}
      %ones = {constant(np.ones(other.shape), "f32")}
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index"""
    inputs = f"linalg.{operation} ins(%padded, %ones : {RESULT}, {other})"
    return prelude, lambda into: f"{inputs} outs({into} : {output}) -> {output}"


BORDERED = np.pad(SMALL, 1, constant_values=1)
# One for each kind of kernel: the op, its other operand, and its result where that is all ones.
ACCUMULATORS = [
    ("matmul", Tensor((6, 70), "f32"), BORDERED @ np.ones((6, 70))),
    ("conv_2d", Tensor((2, 1), "f32"), BORDERED[1:] + BORDERED[:-1]),
    ("matvec", Tensor((6,), "f32"), BORDERED.sum(axis=1)),
]


def test_a_loop_may_carry_a_chain_of_consumers():
    """Stock bufferization takes time that grows with the paths from a loop's start to its end."""
    cases = []
    for operation, other, expected in ACCUMULATORS:
        output = Tensor(expected.shape, "f32")
        prelude, accumulate = accumulations(operation, other, output)
        chain = "\n".join(f"%sum{i + 1} = {accumulate(f'%sum{i}')}" for i in range(8))
        body = f"""{prelude}
          %result = scf.for %turn = %c0 to %c2 step %c1 iter_args(%sum0 = %init) -> {output} {{
            {chain}
            scf.yield %sum8 : {output}
          }}"""
        cases.append(written(operation, body, output, 16 * expected))
    programs.check(cases, valgrind=True)


def test_a_shared_destination_survives_the_passes_that_users_add():
    cases = []
    for operation, other, expected in ACCUMULATORS:
        output = Tensor(expected.shape, "f32")
        prelude, accumulate = accumulations(operation, other, output)
        body = f"""{prelude}
          %result = scf.for %turn = %c0 to %c2 step %c1 iter_args(%sum = %init) -> {output} {{
            %a = {accumulate("%zeros")}
            %b = {accumulate("%zeros")}
            %both = linalg.add ins(%a, %b : {output}, {output}) outs(%a : {output}) -> {output}
            %next = linalg.reduce ins(%both : {output}) outs(%sum : {output}) dimensions = []
                (%x: f32, %o: f32) {{
              %total = arith.addf %x, %o : f32
              linalg.yield %total : f32
            }}
            scf.yield %next : {output}
          }}"""
        cases.append(written(operation, body, output, 4 * expected))
    passes = ["--sccp", "--int-range-optimizations", "--fold-memref-alias-ops", "--canonicalize"]
    passes += ["--loop-invariant-code-motion", "--cse", "--canonicalize"]
    optimized = toolchain.opt(programs.fold(programs.make_module(cases)), *passes)
    stream = io.BytesIO(programs.execute(optimized, programs.MODES[1]).stdout)
    for case in cases:
        case.outputs[0].check(stream)


def test_dense_and_sparse_pads_together():
    dense, cropped = RESULT.dense(), Tensor((5, 6), "f32")
    body = f"""{PAD}
      %dense = sparse_tensor.convert %padded : {RESULT} to {dense}
      {pad_text("%result", "%dense", dense, cropped, (-1, 0), (1, 0), "%one")}"""
    expected = np.pad(PADDED[1:], ((0, 1), (0, 0)), constant_values=1)
    case = written("together", body, cropped, expected)
    for order in ("relayout_sparse", "relayout_lower"), ("relayout_lower", "relayout_sparse"):
        lowered = toolchain.apply_sequences(programs.make_module([case]), *order)
        assert "tensor.pad" not in lowered
        case.outputs[0].check(io.BytesIO(programs.execute(lowered, programs.MODES[1]).stdout))


@pytest.mark.parametrize(
    "tiling",
    [
        "%tiled, %loops:2 = transform.structured.tile_using_for %conv tile_sizes [0, 4, 0, 8]"
        " : (!any) -> (!any, !any, !any)",
        "%tiled, %loop = transform.structured.tile_using_forall %conv tile_sizes [0, 3, 5]"
        " : (!any) -> (!any, !any)",
    ],
    ids=["for", "forall"],
)
def test_what_tiling_leaves(tiling, tmp_path):
    schedule = tmp_path / "tile.mlir"
    schedule.write_text(f"""!any = !transform.any_op
      module attributes {{transform.with_named_sequence}} {{
        transform.named_sequence @__transform_main(%root: !any {{transform.readonly}}) {{
          %conv = transform.structured.match ops{{["linalg.conv_2d_nhwc_hwcf"]}} in %root
              : (!any) -> !any
          {tiling}
          transform.yield
        }}
      }}""")
    case = make_case("tiled", convolution(10, 3, 12, "dense", 0.4))
    preload = f"--transform-preload-library=transform-library-paths={schedule}"
    tiled = toolchain.opt(programs.make_module([case]), preload, "--transform-interpreter")
    assert "tensor.extract_slice %padded" in tiled
    for mode in programs.MODES:
        case.outputs[0].check(io.BytesIO(programs.execute(programs.fold(tiled), mode).stdout))


def test_a_failure_names_its_seed_and_a_reproducer(monkeypatch, tmp_path):
    evaluate = Pad.evaluate
    monkeypatch.setattr(Pad, "evaluate", lambda pad: evaluate(pad) + 1)
    monkeypatch.setattr(campaign, "REPRODUCERS", tmp_path)
    failure = campaign.find_failure([7, 8], 128, valgrind=False)
    assert "seed 7 fails" in failure
    assert "tensor.pad" in (tmp_path / "sparse-7.mlir").read_text()
