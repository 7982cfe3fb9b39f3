version: 1
description: Finds the fastest kernels for all of a model's networks on this device.
job: tune
component: all
