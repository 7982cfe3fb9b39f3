version: 1
description: Trains a latent upscaler for the built-in model; give it a folder of your own pictures.
job: train
input: samples/
vae: starter
scale: 2
size: 128x128
name: upscaler
train-steps: 100
batch: 1
log-every: 10
