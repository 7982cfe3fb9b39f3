version: 1
description: A grid that shows what strength and guidance do to one picture.
image: samples/lake.png
prompt: snowy mountains, at night, lake
seed: 7
sweep:
  strength: [0.4, 0.6, 0.8]
  guidance: {from: 2, to: 6, step: 2}
