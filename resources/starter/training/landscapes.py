"""Draws the captioned landscapes, and the flat sketches, that the starter model learns from."""

import random
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[np.floating]
Colour = tuple[int, int, int]

SIDE = 256
COLUMNS = np.arange(SIDE, dtype=np.float32)
Y, X = np.meshgrid(COLUMNS, COLUMNS, indexing="ij")


@dataclass(frozen=True)
class Sky:
    phrases: tuple[str, ...]
    zenith: Colour
    horizon: Colour
    light: Colour
    cloud: Colour
    disc: Colour | None


SKIES = (
    Sky(("sunny day", "blue sky", "daytime", "on a sunny day"),
        (48, 120, 222), (186, 222, 248), (255, 255, 250), (255, 255, 255), (255, 246, 190)),
    Sky(("at sunset", "sunset", "at dusk", "in the evening"),
        (72, 44, 116), (255, 146, 66), (226, 152, 130), (250, 150, 130), (255, 228, 150)),
    Sky(("at night", "night", "moonlight", "under the moon"),
        (6, 10, 38), (36, 56, 112), (62, 76, 126), (62, 74, 116), (236, 240, 252)),
    Sky(("at dawn", "dawn", "sunrise", "in the morning"),
        (122, 152, 216), (255, 208, 192), (240, 212, 214), (255, 228, 226), (255, 250, 226)),
    Sky(("stormy sky", "storm", "overcast", "on a stormy day"),
        (48, 54, 68), (150, 160, 168), (146, 156, 168), (84, 90, 104), None),
)  # fmt: skip
GROUNDS: dict[tuple[str, ...], Colour] = {
    ("green", "green", "summer", "lush"): (58, 138, 62),
    ("autumn", "autumn", "red", "orange"): (198, 84, 32),
    ("snowy", "snowy", "winter", "white"): (222, 232, 246),
    ("desert", "desert", "sandy", "golden"): (222, 172, 96),
    ("purple", "purple", "lavender", "violet"): (126, 78, 172),
}
LANDS = {
    "mountains": ("mountains", "mountains", "peaks", "mountain range"),
    "hills": ("hills", "hills", "rolling hills", "meadows"),
    "forest": ("forest", "forest", "pine trees", "woods"),
}
LAKES = ("lake", "lake", "by a lake", "water", "with a lake")
CLOUDS = ("clouds", "clouds", "cloudy", "with clouds")
FILLERS = ("a landscape", "a painting of", "beautiful", "a view of the", "scenery", "and")


def tint(colour: Colour, rng: random.Random) -> Array:
    return np.array([c / 255 * rng.uniform(0.93, 1.07) for c in colour], np.float32)


def blend(under: Array, over: Array, coverage: Array) -> Array:
    return under + (over - under) * np.clip(coverage, 0, 1)[..., None]


def below(line: Array) -> Array:
    """Antialiased coverage of everything under a line of heights."""
    return (Y - line) / np.hypot(1, np.gradient(line)) + 0.5


def wander(rng: random.Random, spacing: int) -> Array:
    knots = np.arange(-rng.randrange(spacing), SIDE + spacing, spacing)
    return np.interp(COLUMNS, knots, [rng.uniform(-1, 1) for _ in knots]).astype(np.float32)


def paint_sky(sky: Sky, horizon: float, cloudy: bool, rng: random.Random) -> Array:
    picture = blend(tint(sky.zenith, rng), tint(sky.horizon, rng), (Y / horizon) ** 1.4)
    if sky.disc and rng.random() < 0.85:
        distance = np.hypot(X - rng.uniform(30, 226), Y - rng.uniform(22, horizon * 0.55))
        radius, colour = rng.uniform(13, 20), tint(sky.disc, rng)
        picture = blend(picture, colour, 0.45 * np.exp(-distance / (2 * radius)))
        picture = blend(picture, colour, radius - distance)
    for _ in range(rng.randint(2, 3) if cloudy else 0):
        x, base, size = rng.uniform(10, 246), rng.uniform(28, horizon * 0.6), rng.uniform(12, 20)
        puffs = [
            size * scale - np.hypot((X - x - size * shift) / 1.25, Y - base + size * scale * 0.35)
            for shift, scale in ((-1.4, 0.62), (0, 1), (1.45, 0.72))
        ]
        cover = np.minimum(np.max(puffs, axis=0), base - Y)
        picture = blend(picture, tint(sky.cloud, rng), np.clip(cover / 1.5, 0, 0.92))
    return picture


def paint_peaks(picture: Array, base: float, rock: Array, snow: Array, rng: random.Random) -> Array:
    count = rng.randint(2, 3)
    for slot in rng.sample(range(count), count):
        x, height = (slot + rng.uniform(0.1, 0.9)) * SIDE / count, rng.uniform(48, 100)
        top = base - height
        outline = top + np.abs(COLUMNS - x) * rng.uniform(0.8, 1.2) + 3 * wander(rng, 22)
        face = blend(rock, snow, top + height * 0.36 + 6 * wander(rng, 14) - Y)
        spine = x + (Y - top) * rng.uniform(-0.1, 0.35) + 5 * wander(rng, 24)[:, None]
        face = blend(face, face * np.array([0.62, 0.66, 0.78], np.float32), X - spine)
        picture = blend(picture, face, below(outline))
    return picture


def paint_pines(picture: Array, line: Array, size: float, hue: Array, rng: random.Random) -> Array:
    x = rng.uniform(0, size * 0.5)
    while x < SIDE:
        height, foot = size * rng.uniform(0.8, 1.25), line[int(x)] + size * 0.2
        inside = np.minimum((Y - foot + height) * 0.3 - np.abs(X - x), foot - Y)
        picture = blend(picture, hue * rng.uniform(0.85, 1.1), inside + 0.5)
        x += size * rng.uniform(0.45, 0.85)
    return picture


def paint_land(
    picture: Array,
    land: str,
    ground: Array,
    sky: Sky,
    span: tuple[float, float],
    rng: random.Random,
) -> Array:
    light, haze = tint(sky.light, rng), tint(sky.horizon, rng)
    for depth in range(3):
        base = span[0] + (span[1] - span[0]) * depth / 3
        fog, shade = (0.42, 0.2, 0.0)[depth], (1.0, 0.9, 0.72)[depth]
        colour = ground * light * shade * (1 - fog) + haze * fog
        if land == "mountains" and depth == 0:
            rock = (ground * 0.4 + 0.24) * light * 0.8 + haze * 0.2
            picture = paint_peaks(picture, base + 16, rock, light * 0.9 + haze * 0.1, rng)
            continue
        swell = rng.uniform(11, 21) if land == "hills" else rng.uniform(4, 10)
        line = base + swell * np.sin(COLUMNS / rng.uniform(28, 60) + rng.uniform(0, 6.3))
        line += (COLUMNS - 128) * rng.uniform(-0.12, 0.12)
        if land == "forest" and depth > 0:
            picture = paint_pines(picture, line, 14 + 22 * depth, colour * (0.8 - depth / 8), rng)
        slope = blend(colour * 1.08, colour * 0.74, (Y - line) / 70)
        picture = blend(picture, slope, below(line))
    return picture


def paint_lake(picture: Array, shore: int, sky: Sky, rng: random.Random) -> Array:
    rows = np.clip(shore - 1.5 * (COLUMNS - shore), 0, SIDE - 1).astype(int)
    water = picture[rows] * 0.62 + tint(sky.zenith, rng) * 0.24 + tint(sky.horizon, rng) * 0.12
    return blend(picture, water, Y - shore + 1)


def caption(phrases: list[str], rng: random.Random) -> str:
    if rng.random() < 0.1:
        return ""
    kept = [phrase for phrase in phrases if rng.random() > 0.1]
    kept += rng.sample(FILLERS, rng.choice((0, 0, 1, 2)))
    if rng.random() < 0.5:
        rng.shuffle(kept)
    return rng.choice((", ", ", ", " ")).join(kept)


def landscape(seed: int) -> tuple[NDArray[np.uint8], list[str]]:
    """A picture and the phrases that describe it."""
    rng = random.Random(seed)
    sky, land, ground = rng.choice(SKIES), rng.choice(list(LANDS)), rng.choice(list(GROUNDS))
    lake, cloudy = rng.random() < 0.45, rng.random() < 0.45
    horizon = rng.uniform(104, 146 if lake else 176)
    shore = rng.randint(int(horizon) + 44, 206) if lake else SIDE
    picture = paint_sky(sky, horizon, cloudy, rng)
    picture = paint_land(picture, land, tint(GROUNDS[ground], rng), sky, (horizon, shore), rng)
    phrases = [f"{rng.choice(ground)} {rng.choice(LANDS[land])}", rng.choice(sky.phrases)]
    if lake:
        picture = paint_lake(picture, shore, sky, rng)
        phrases.append(rng.choice(LAKES))
    if cloudy:
        phrases.append(rng.choice(CLOUDS))
    return (np.clip(picture, 0, 1) * 255).round().astype(np.uint8), phrases


def doodle(seed: int) -> NDArray[np.uint8]:
    """Flat shapes in any colour, so that the VAE keeps what users draw."""
    rng = random.Random(seed)

    def colour() -> Colour:
        return rng.randrange(256), rng.randrange(256), rng.randrange(256)

    picture = Image.new("RGB", (2 * SIDE, 2 * SIDE), colour())
    draw = ImageDraw.Draw(picture)
    for _ in range(rng.randint(2, 6)):
        draw.polygon([(rng.randint(-200, 712), rng.randint(-200, 712)) for _ in "abc"], colour())
    draw.circle((rng.randrange(512), rng.randrange(512)), rng.randint(20, 90), colour())
    return np.asarray(picture.reduce(2))


def sample_sketch() -> Image.Image:
    """The sketch that the studio opens at its first start."""
    picture = Image.new("RGB", (4 * SIDE, 4 * SIDE), (120, 176, 236))
    draw = ImageDraw.Draw(picture)
    draw.circle((830, 170), 72, (255, 240, 160))
    draw.polygon([(-60, 640), (290, 220), (650, 640)], (112, 124, 132))
    draw.polygon([(400, 640), (690, 340), (1040, 640)], (96, 110, 122))
    draw.polygon([(198, 330), (290, 220), (384, 330)], (245, 245, 250))
    draw.rectangle((0, 620, 1024, 780), (62, 136, 66))
    draw.rectangle((0, 780, 1024, 1024), (70, 124, 190))
    return picture.reduce(4)
