import numpy as np
import pytest
import tifffile
from imagecodecs import png_encode
from PIL import Image, ImageOps

from acos.imaging.files import read_image

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    "stored", [PIXELS[..., 0], PIXELS, PIXELS.astype(np.uint16)], ids=["grey", "rgb", "dim"]
)
def test_a_tiff_is_read_as_displayed_with_all_its_bits(tmp_path, stored, orientation):
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)])
    shown = Image.fromarray(stored.astype(np.uint8))
    shown.getexif()[274] = orientation
    expected = np.atleast_3d(ImageOps.exif_transpose(shown))
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_is_read_with_all_its_bits(tmp_path, channels):
    colours = PIXELS[..., : 1 if channels < 3 else 3].astype(np.uint16)
    opaque = np.full((6, 9, 1 - channels % 2), 65535, np.uint16)
    (tmp_path / "a.png").write_bytes(png_encode(np.dstack([colours, opaque])))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), colours)
