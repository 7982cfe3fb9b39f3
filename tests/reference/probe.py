"""The Python side of probe.cpp. Pictures and latents are NCHW here, as in diffusers."""

import json
import os
import subprocess

from places import BUILD
from safetensors.torch import load_file, save_file


class RefusedError(Exception):
    pass


class Probe(subprocess.Popen):
    def __init__(self, scratch, device="cpu"):
        self.usual = {"device": "cpu" if device == "cpu" else "cuda", "dtype": "fp32"}
        super().__init__(
            [BUILD / "bin" / ("overpaint-probe" + "-simulated" * (device == "simulated"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"XDG_CONFIG_HOME": str(scratch)},
        )
        self.input = scratch / "input.safetensors"
        self.output = scratch / "output.safetensors"

    def ask(self, action, **call):
        print(json.dumps({"action": action, **call}, default=str), file=self.stdin, flush=True)
        answer = json.loads(self.stdout.readline())
        if "error" in answer:
            raise RefusedError(answer["error"])
        return answer["result"]

    def network(self, settings, inputs, **call):
        """Runs one network on NHWC inputs."""
        save_file({name: x.float().contiguous().clone() for name, x in inputs.items()}, self.input)
        settings = self.usual | settings
        self.ask("network", settings=settings, input=self.input, output=self.output, **call)
        return {name: x.clone() for name, x in load_file(self.output).items()}

    def tensors(self, action, settings=None, **call):
        settings = self.usual | (settings or {})
        self.ask(action, settings=settings, output=self.output, **call)
        return {name: x.clone() for name, x in load_file(self.output).items()}

    def latents(self, settings, image=None, mask=None):
        """Prompts are read as diffusers reads them, unless the settings say otherwise."""
        settings = self.usual | {"prompt-syntax": "plain"} | settings
        self.ask("paint", settings=settings, image=image, mask=mask, output=self.output)
        return load_file(self.output)["latents"].permute(0, 3, 1, 2).clone()
