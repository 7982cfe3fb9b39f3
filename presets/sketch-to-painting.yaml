version: 1
description: Takes only the layout and the colours of a rough sketch.
extends: restyle
strength: 0.8
