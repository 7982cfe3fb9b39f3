version: 1
description: Keeps the composition, and paints it in the style that the prompt names.
strength: 0.55
steps: 30
sampler: dpmpp_2m
