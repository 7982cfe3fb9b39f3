version: 1
description: Encodes a training set's captions with SDXL, as safetensors shards.
job: embed
model: stabilityai/stable-diffusion-xl-base-1.0
input: samples/
format: safetensors
store-dtype: fp16
