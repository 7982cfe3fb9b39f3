"""Writes merges.txt from qwen.tiktoken, which Alibaba ships in its qwen-agent package.

usage: python make_merges.py qwen_agent/utils/qwen.tiktoken

The file lists each token's bytes by id. The merges alone define the vocabulary, since the first 256
ids are the bytes and each merge makes the next id.
"""

import base64
import sys
from pathlib import Path

PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
OTHERS = [byte for byte in range(256) if byte not in PRINTABLE]
LETTERS = {byte: chr(byte) for byte in PRINTABLE}
LETTERS |= {byte: chr(256 + index) for index, byte in enumerate(OTHERS)}


def last_merge(token: bytes, ids: dict[bytes, int]) -> list[bytes]:
    """The two earlier tokens that byte-pair encoding joins to make this one."""
    parts = [bytes([byte]) for byte in token]
    while len(parts) > 2:
        at = min(range(len(parts) - 1), key=lambda i: ids.get(parts[i] + parts[i + 1], len(ids)))
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return parts


def main() -> None:
    lines = (line.split() for line in Path(sys.argv[1]).read_text().splitlines())
    ids = {base64.b64decode(token): int(number) for token, number in lines}
    merges = [
        " ".join("".join(LETTERS[byte] for byte in part) for part in last_merge(token, ids))
        for token in sorted(ids, key=ids.__getitem__)[256:]
    ]
    Path(__file__).with_name("merges.txt").write_text("\n".join(merges) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
