version: 1
description: Cleans a picture up, and keeps what it shows.
strength: 0.25
steps: 40
sampler: dpmpp_2m
