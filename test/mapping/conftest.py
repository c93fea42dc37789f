import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def write_map():
    """Write values of 100, 0 and -1, lowest row first, as Humble's map saver would."""

    def write(path, values, cell_m, origin):
        grey = np.select([values == 100, values == 0], [0, 254], 205).astype(np.uint8)
        Image.fromarray(grey[::-1]).save(path.with_suffix(".pgm"))
        path.write_text(
            f"{{image: {path.stem}.pgm, resolution: {cell_m}, origin: {list(origin)}, negate: 0,"
            " occupied_thresh: 0.65, free_thresh: 0.25}"
        )
        return path

    return write
