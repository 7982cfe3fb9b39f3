"""The acceptance run: one picture made eagerly, compiled, and from a saved model and graphs."""

import json
import subprocess

import numpy as np
from PIL import Image
from places import OVERPAINT

SETTINGS = "--sampler euler --strength 0.8 --guidance 10 --eta 0 --seed 1024"


def run(model, folder, steps=100, side=512):
    """Returns each run's report and its pixels from 0 to 1. Each command is a new process."""
    size = f"{side}x{side}"

    def overpaint(*arguments):
        command = [OVERPAINT, *map(str, arguments)]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def paint(name, *flags):
        picture = ["--image", "blue.png", "--prompt", "sea, beach, the waves crashed on the sand"]
        output = ["--size", size, "--steps", steps, "--json", "--output", f"{name}.png"]
        report = json.loads(overpaint("generate", *SETTINGS.split(), *picture, *output, *flags))
        return report | {"pixels": np.asarray(Image.open(folder / f"{name}.png")) / 255}

    Image.new("RGB", (side, side), "#1f80f0").save(folder / "blue.png")
    runs = {"eager": paint("eager", "--model", model, "--eager")}
    runs["compiled"] = paint("compiled", "--model", model)
    overpaint("models", "export", model, "--sampler", "euler", "--output", "pipeline")
    overpaint("graph", "compile", "--model", model, "--size", size, "--vae", "--output", "graphs")
    return runs | {"loaded": paint("loaded", "--model", "pipeline", "--graphs", "graphs")}
