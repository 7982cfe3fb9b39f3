version: 1
description: A quick look, in few steps.
steps: 8
sampler: unipc
schedule: trailing
