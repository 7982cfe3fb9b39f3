<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>io.overpaint.Overpaint</id>
  <name>Overpaint</name>
  <summary>Repaint pictures with diffusion models</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Overpaint is a desktop studio for FLUX.2 klein, Z-Image, Qwen-Image, Krea and Stable
      Diffusion that needs no Python. It
      repaints, inpaints and enlarges pictures, runs batches, embeds captions and trains latent
      adapters. A small built-in model works at once and offline.
    </p>
  </description>
  <launchable type="desktop-id">io.overpaint.Overpaint.desktop</launchable>
  <provides>
    <binary>overpaint</binary>
    <binary>overpaint-studio</binary>
    <mediatype>application/x-overpaint-project</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2026-12-26"/>
  </releases>
</component>
