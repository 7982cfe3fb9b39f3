version: 1
description: Repaints every picture of a folder by the caption beside it.
image: samples/
caption-suffix: .txt
strength: 0.6
save: [pictures, metadata]
