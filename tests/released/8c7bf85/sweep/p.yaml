version: 1
description: Two guidances
model: starter
prompt: snowy mountains
size: 16x16
steps: 2
seed: 7
sweep:
  guidance: {from: 2, to: 3, step: 1}
save: [pictures, latents, metadata]
output: out/{guidance}.png
