"""Reading and writing image files."""

import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from acos.errors import InputError
from acos.imaging.pixels import as_image, stretch, to_bytes
from acos.typing import Flags

SUFFIXES = ".avif .bmp .gif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()  # noqa: SIM905
TINT = (102, 25, 0)


def read_image(path: str | Path) -> np.ndarray:
    """The picture as it is displayed, EXIF rotation applied, as H x W x 1 or H x W x 3."""
    try:
        # Pillow warns from 89 megapixels, which cameras reach, and refuses twice that.
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            open(path, "rb") as file,  # given a path, Pillow maps a TIFF and turns it wrongly
            Image.open(file) as image,
        ):
            colour_tiff = image.format == "TIFF" and image.mode in ("RGB", "RGBA")
            if colour_tiff and np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8:
                return as_image(_as_displayed(_deep_tiff(path, image), image))
            if image.format == "PNG" and image.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
                return as_image(_as_displayed(_deep_png(path, image), image))
            ImageOps.exif_transpose(image, in_place=True)
            return as_image(image)
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: not an image in a known format") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from error


def _deep_tiff(path: str | Path, image: Image.Image) -> np.ndarray:
    """All 16 bits of a colour TIFF, of which Pillow would keep the upper 8."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        return np.moveaxis(page.asarray(), page.axes.index("S"), 2)[..., : len(image.mode)]


def _deep_png(path: str | Path, image: Image.Image) -> np.ndarray:
    from imagecodecs import png_decode

    image.load()  # so that a damaged file gets Pillow's message
    return png_decode(Path(path).read_bytes())


def _as_displayed(pixels: np.ndarray, image: Image.Image) -> np.ndarray:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    # Orientations 5 to 8 are 1 to 4 (as stored, mirrored, turned, upside down), transposed.
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.flip(pixels, [(), 1, (0, 1), 0][(orientation - 1) % 4])


def read_mask(path: str | Path) -> Flags:
    """Where a mask is above half of its range, which ends at 1, 255 or 65,535."""
    levels = read_image(path).max(axis=2)
    white = next((top for top in (1, 255) if levels.max() <= top), 65535)
    return levels > white / 2


def image_files(folder: str | Path) -> list[Path]:
    """The images directly in a folder, sorted by name, without hidden files."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder")
    files = sorted(
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
    if not files:
        raise InputError(f"{folder} holds no image ({' '.join(SUFFIXES)})")
    return files


def as_picture(values: np.ndarray) -> Image.Image:
    """An image or a map in 8 bits. Any other type is shown over its own range."""
    levels = np.atleast_3d(values if values.dtype == np.uint8 else to_bytes(stretch(values)))
    return Image.fromarray(levels if levels.shape[2] == 3 else levels[..., 0])


def overlay(image: np.ndarray, saliency: Image.Image) -> Image.Image:
    """The picture, dimmed where its map is dark and tinted red where it is bright."""
    picture = as_picture(image).convert("RGB")
    tinted = picture.point([round(0.6 * level) + add for add in TINT for level in range(256)])
    return Image.composite(tinted, picture.point(lambda level: 0.3 * level), saliency)
