version: 1
description: Paints one picture eagerly and compiled. The two should look the same.
image: blue.png
prompt: a lake in the mountains
sampler: euler
steps: 100
strength: 0.8
guidance: 10
seed: 1024
size: 512x512
sweep:
  eager: [true, false]
