version: 1
description: Paints at the model's own size, and then repaints the result half as large again.
hires-scale: 1.5
hires-upscaler: lanczos
hires-strength: 0.45
