"""Files that Pillow cannot write, and a way to see what the engine reads from a file."""

import io
import itertools
import struct

import numpy as np
from engine import Engine
from PIL import Image


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


class Inpainter(Engine):
    def inpaint(self, picture, mask):
        """Takes two files' bytes. Returns the result's pixels and the notices, or raises."""
        settings = {"steps": 1, "strength": 1, "seed": 1, "guidance": 1, "size": "32x24"}
        body = {"settings": settings | {"mask-blur": 0}, "image": "picture", "mask": "mask"}
        self.send("generate", 1, body, [picture, mask])
        notices = []
        while (message := self.wait_for("notice", "done", "failed"))["type"] == "notice":
            notices.append(message["body"]["text"])
        if message["type"] == "failed":
            assert message["body"]["wrong_input"]
            raise ValueError(message["body"]["error"])
        pixels = np.asarray(opened(message["attachments"][0]), int)
        return pixels, " ".join(text for text in notices if '"picture"' in text or '"mask"' in text)

    def distance(self, picture, expected):
        """How far the pixels read from a file are from `expected`, in levels, and the notices.

        Inpainting hands back the pixels outside the mask just as it has read them.
        """
        corner = Image.new("L", expected.size)
        corner.putpixel((0, 0), 255)
        pixels, notices = self.inpaint(picture, saved(corner))
        return abs(pixels - np.asarray(expected.convert("RGB")))[1:].mean(), notices


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))


def icc_profile(kind, space, connection, tags):
    white = fixed(0.9642, 1, 0.8249)
    tags = tags | {b"wtpt": b"XYZ \0\0\0\0" + white}
    table, data = struct.pack(">I", len(tags)), b""
    for name, body in tags.items():
        table += name + struct.pack(">2I", 132 + 12 * len(tags) + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    header = struct.pack(">I4xI", 128 + len(table + data), 0x02100000) + kind + space + connection
    return (header + bytes(12) + b"acsp" + bytes(28) + white).ljust(128, b"\0") + table + data


def table_profile(kind, space, lab_of):
    """A profile that is a look-up table, as those of printers and some cameras are."""
    channels = len(space.strip())
    corners = [lab_of(*corner) for corner in itertools.product((0, 1), repeat=channels)]
    grid = np.array(
        [(lab[0] * 652.8, lab[1] * 256 + 32768, lab[2] * 256 + 32768) for lab in corners]
    )
    straight = struct.pack(">2H", 0, 65535)
    table = b"mft2" + struct.pack(">4x3Bx", channels, 3, 2) + fixed(*np.eye(3).flat)
    table += struct.pack(">2H", 2, 2) + straight * channels + grid.astype(">u2").tobytes()
    return icc_profile(kind, space, b"Lab ", {b"A2B0": table + straight * 3})


def lab_of_inks(c, m, y, k):
    lightness = 100 * (1 - 0.45 * c) * (1 - 0.5 * m) * (1 - 0.1 * y) * (1 - 0.85 * k)
    return lightness, (70 * m - 37 * c) * (1 - k), (90 * y - 50 * c) * (1 - k)


CMYK_PROFILE = table_profile(b"prtr", b"CMYK", lab_of_inks)
RGB_TABLE_PROFILE = table_profile(
    b"scnr", b"RGB ", lambda r, g, b: (25 * r + 60 * g + 15 * b, 70 * (r - g), 60 * (g - b))
)
GREY_PROFILE = icc_profile(
    b"mntr", b"GRAY", b"XYZ ", {b"kTRC": b"curv" + struct.pack(">4xIH", 1, round(1.4 * 256))}
)


def tiff(samples, photometric, extra=None, planar=False, tile=None, order="<"):
    """An uncompressed TIFF of an array of [height, width, samples]."""
    height, width, count = samples.shape
    samples = samples.astype(samples.dtype.newbyteorder(order))
    planes = np.split(samples, count, axis=2) if planar else [samples]
    if tile:
        margins = ((0, -height % tile), (0, -width % tile), (0, 0))
        corners = list(itertools.product(range(0, height, tile), range(0, width, tile)))
        planes = [np.pad(plane, margins) for plane in planes]
        blocks = [plane[y : y + tile, x : x + tile] for plane in planes for y, x in corners]
    else:
        blocks = [plane[y : y + 5] for plane in planes for y in range(0, height, 5)]
    sizes = [block.nbytes for block in blocks]
    *offsets, end = itertools.accumulate(sizes, initial=8)
    tags = {256: [width], 257: [height], 258: [8 * samples.itemsize], 262: [photometric]}
    tags |= {277: [count], 284: [1 + planar]} | ({} if extra is None else {338: [extra]})
    tiled = {322: [tile], 323: [tile], 324: offsets, 325: sizes}
    tags |= tiled if tile else {273: offsets, 278: [5], 279: sizes}
    entries = lists = b""
    for tag, values in sorted(tags.items()):
        value = values[0] if len(values) == 1 else end + len(lists)
        entries += struct.pack(order + "2H2I", tag, 4, len(values), value)
        lists += struct.pack(f"{order}{len(values)}I", *values)
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, end + len(lists))
    directory = struct.pack(order + "H", len(tags)) + entries + bytes(4)
    return start + b"".join(block.tobytes() for block in blocks) + lists + directory
