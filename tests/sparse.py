"""safetensors files of full size that take no room, as all of their values are zero."""

import json
import math
import struct

from places import shared


def write_sparse(path, shapes, metadata=None):
    header, end = {"__metadata__": metadata or {}}, 0
    for name, shape in shapes.items():
        begin, end = end, end + 2 * math.prod(shape)
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [begin, end]}
    text = json.dumps(header).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(8 + len(text) + end)
    return path


def listing(name, prefix=""):
    """The names and shapes of a real network's tensors. A LoRA gets a rank of 4."""
    lines = shared(f"model-toolkit-listings/{name}.txt").read_text().splitlines()
    pairs = (line.split(" ", 1) for line in lines if line)
    return {prefix + key: json.loads(shape.replace("-1", "4")) for key, shape in pairs}


def stripped(name):
    """The same for a real file."""
    tensors = json.loads(shared(f"invokeai-stripped/{name}.json").read_text())
    return {key: value["shape"] for key, value in tensors.items() if "shape" in value}
