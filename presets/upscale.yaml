version: 1
description: Enlarges a picture, or a folder of them, with an upscaler alone.
upscaler: Comfy-Org/Real-ESRGAN_repackaged/RealESRGAN_x4plus.safetensors
strength: 0
