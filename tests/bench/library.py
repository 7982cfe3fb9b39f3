"""Times listing 5,000 LoRAs of 792 tensors each, at the first start and at the second."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from places import OVERPAINT  # noqa: E402
from sparse import write_sparse  # noqa: E402

PARTS = {"alpha": [], "lora_up.weight": [320, 8], "lora_down.weight": [8, 768]}
SHAPES = {
    f"lora_unet_down_blocks_{layer}_attentions_0_transformer_blocks_0_attn2_to_k.{part}": shape
    for layer in range(264)
    for part, shape in PARTS.items()
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        for number in range(5000):
            path = write_sparse(root / f"loras/{number % 50}/lora {number}.safetensors", SHAPES)
            path.with_suffix(".json").write_text('{"activation text": "a word"}')
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME"), directory)
        for start, arguments in (
            ("first", ["add-folder", root / "loras"]),
            ("second", ["list", "--json"]),
        ):
            began = time.perf_counter()
            output = subprocess.run(
                [OVERPAINT, "models", *arguments],
                env=os.environ | homes,
                capture_output=True,
                check=True,
            ).stdout
            print(f"{start} start: {time.perf_counter() - began:.2f} s")
        print(f"{len(json.loads(output)['files'])} files")
