"""Procedural materials for generated buildings."""

import cv2
import mujoco
import numpy as np

from meem_nav.sensing.geometry import Array

_SIDE_PX = 256
_FABRICS = [(0.55, 0.2, 0.16), (0.25, 0.33, 0.5), (0.5, 0.36, 0.24), (0.42, 0.43, 0.45)]
_PLAIN = {
    "paint": (0.88, 0.86, 0.8),
    "white": (0.95, 0.95, 0.95),
    "porcelain": (0.9, 0.9, 0.88),
    "water": (0.55, 0.6, 0.62),
    "steel": (0.62, 0.64, 0.66),
    "black": (0.03, 0.03, 0.03),
    "screen": (0.1, 0.12, 0.15),
    "clay": (0.7, 0.36, 0.2),
    "leaf": (0.16, 0.42, 0.14),
    "young leaf": (0.33, 0.56, 0.2),
}


def add_materials(spec: mujoco.MjSpec, random: np.random.Generator) -> None:
    """Add the plain materials, and `tiles`, `wood`, `fabric` and `quilt`."""
    for name, colour in _PLAIN.items():
        spec.add_material(name=name, rgba=[*colour, 1], specular=0.3)

    def noise(rows: int, columns: int) -> Array:
        coarse = random.normal(size=(rows, columns))
        return cv2.resize(coarse, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_CUBIC)

    rows, columns = np.indices((_SIDE_PX, _SIDE_PX))
    grain = 1 + 0.06 * noise(128, 5)
    # A wooden floor is often taken for a table or a bed.
    grout = (rows % 64 < 2) | (columns % 64 < 2)
    tiles = random.uniform(0.94, 1.04, (4, 4))[rows // 64, columns // 64] - 0.25 * grout
    check = 1 + 0.35 * (rows % 32 < 10) + 0.35 * (columns % 32 < 10)
    cloth, cover = random.permutation(_FABRICS)[:2]
    _add_textured(
        spec, "tiles", (tiles + 0.015 * noise(32, 32))[..., None] * [0.74, 0.68, 0.6], tiled=True
    )
    _add_textured(spec, "wood", grain[..., None] * [0.42, 0.25, 0.13])
    _add_textured(
        spec, "fabric", (1 + 0.03 * noise(128, 128) + 0.04 * noise(6, 6))[..., None] * cloth
    )
    _add_textured(spec, "quilt", (check + 0.06 * noise(4, 24))[..., None] * cover)


def _add_textured(spec: mujoco.MjSpec, name: str, colours: Array, tiled: bool = False) -> None:
    kind = mujoco.mjtTexture.mjTEXTURE_2D if tiled else mujoco.mjtTexture.mjTEXTURE_CUBE
    texture = spec.add_texture(name=name, type=kind, width=_SIDE_PX, height=_SIDE_PX, nchannel=3)
    texture.data = (255 * colours.clip(0, 1)).astype(np.uint8).tobytes()
    material = spec.add_material(name=name, specular=0.1, texuniform=tiled)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
