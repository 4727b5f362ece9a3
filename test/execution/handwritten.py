"""Runs hand-written functions under the differential runner's guards and leak checks."""

import re

import numpy as np

from devtools.differential.elements import Element
from devtools.differential.payload import Buffer, Payload


def _as_bits(array):
    element = Element(array.dtype.name, array.itemsize)
    return element, np.array(array, order="C").view(element.storage)


def payload(text, arguments, *results):
    """A call of the public function in `text`. Arrays are writable, and ints are indices."""
    head = re.search(r"func\.func @(\w+)\((?:[^{]|\{\w+\.\w+ = \w+\})*", text)
    marked = f"{text[: head.end()]}attributes {{llvm.emit_c_interface}} {text[head.end() :]}"
    passed = [a if isinstance(a, int) else Buffer.holding(*_as_bits(a)) for a in arguments]
    return Payload(head[1], marked, passed, list(map(_as_bits, results)))


def renamed(original, suffix):
    """The same payload under other symbols, so that both fit in one module."""
    text = re.sub(r"@(\w+)", rf"@\1_{suffix}", original.text)
    return Payload(f"{original.name}_{suffix}", text, original.arguments, original.results)


def faults(route, payloads):
    found = zip(payloads, route.find_faults(payloads), strict=True)
    return {payload.name: fault for payload, fault in found if fault}


def counting(*shape, dtype=np.float32):
    return np.arange(1, np.prod(shape, dtype=int) + 1).astype(dtype).reshape(shape)


def dirty(*shape, dtype=np.float32):
    return np.full(shape, 77, dtype)
