/* Decodes the strips or tiles of one TIFF page. */
#include <string.h>

#include "base/binary.h"
#include "base/memory.h"
#include "format/tiff.h"

static void unpack(const uint8_t *from, size_t count, const mv_tiff_shape *shape, uint8_t *to) {
    unsigned bits = shape->bits;
    if (!mv_tiff_is_widened(shape)) {
        memcpy(to, from, count * bits / 8);
        return;
    }
    if (bits == 16) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + sizeof(float) * i,
                   &(float){mv_widen_half((uint16_t)mv_voxel_at(from, MV_UINT16, i))},
                   sizeof(float));
        return;
    }
    for (size_t i = 0, bit = 0; i < count; i++) {
        unsigned value = 0;
        for (unsigned b = 0; b < bits; b++, bit++)
            value = value << 1 | (from[bit / 8] >> (7 - bit % 8) & 1);
        if (bits < 8)
            to[i] = (uint8_t)value;
        else
            memcpy(to + 2 * i, &(uint16_t){(uint16_t)value}, 2);
    }
}

/* A page's tiles. A strip is treated as a tile that is as wide as the page. */
typedef struct {
    TIFF *tiff;
    const mv_tiff_shape *shape;
    uint32_t width, height;
    size_t samples, row_bytes; /* samples per pixel in one plane; bytes per decoded row of a tile */
    mv_buffer decoded;         /* one tile; empty if strips are decoded straight into the output */
} tiling;

static bool read_tile(const tiling *tiles, uint32_t index, uint32_t left, uint32_t top,
                      uint8_t *plane, mv_error *error) {
    const mv_tiff_shape *shape = tiles->shape;
    size_t rows = shape->height - top < tiles->height ? shape->height - top : tiles->height;
    size_t columns = shape->width - left < tiles->width ? shape->width - left : tiles->width;
    size_t pixel_bytes = tiles->samples * mv_tiff_sample_bytes(shape);
    uint8_t *place = plane + ((size_t)top * shape->width + left) * pixel_bytes;
    tmsize_t wanted = (tmsize_t)(rows * tiles->row_bytes);
    if ((TIFFIsTiled(tiles->tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            tiles->tiff, index, tiles->decoded.bytes ? tiles->decoded.bytes : place, wanted) !=
        wanted)
        return mv_tiff_fail(error);
    for (size_t row = 0; tiles->decoded.bytes && row < rows; row++)
        unpack(tiles->decoded.bytes + row * tiles->row_bytes, columns * tiles->samples, shape,
               place + row * shape->width * pixel_bytes);
    return true;
}

bool mv_tiff_read_page(mv_tiff_file *file, uint64_t offset, const mv_tiff_shape *shape,
                       uint8_t *out, mv_error *error) {
    if (!mv_tiff_set_directory(file, offset, error))
        return false;
    TIFF *tiff = file->tiff;
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (compression == COMPRESSION_JPEG) {
        uint32_t size;
        void *tables; /* if libtiff could not copy these, it continues and then crashes */
        if (TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &size, &tables) && !tables)
            return mv_fail_memory(error, size);
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    tiling tiles = {tiff, shape, shape->width, .samples = shape->is_planar ? 1 : shape->samples};
    TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &tiles.width);
    TIFFGetFieldDefaulted(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                          &tiles.height);
    tiles.height = tiles.height < shape->height ? tiles.height : shape->height;
    if (!tiles.width || !tiles.height || tiles.width > MV_MAX_SIDE)
        return mv_fail(error, "its strips or tiles have no possible size");
    tiles.row_bytes = mv_divide_up(tiles.width * tiles.samples * shape->bits, 8);
    bool ok = (!TIFFIsTiled(tiff) && !mv_tiff_is_widened(shape)) ||
              mv_buffer_create(&tiles.decoded, tiles.height * tiles.row_bytes, error);
    size_t planes = shape->samples / tiles.samples;
    uint32_t index = 0;
    for (size_t plane = 0; plane < planes; plane++)
        for (uint32_t top = 0; top < shape->height; top += tiles.height)
            for (uint32_t left = 0; ok && left < shape->width; left += tiles.width)
                ok = read_tile(&tiles, index++, left, top,
                               out + plane * (mv_tiff_page_bytes(shape) / planes), error);
    mv_buffer_release(&tiles.decoded);
    return ok;
}

bool mv_tiff_read_run(const mv_tiff_file *file, const mv_tiff_page *page, size_t count,
                      uint8_t *out, mv_error *error) {
    size_t width = page->shape.bits / 8, bytes = mv_tiff_stored_bytes(&page->shape);
    mv_buffer whole, plane = {0};
    if (!mv_buffer_map(file->guard, &whole, file->path, error))
        return false;
    bool ok = ((page->plain_start && page->plain_start + count * bytes <= whole.size) ||
               mv_fail(error, "too short: expected %zu plain planes behind its page", count)) &&
              mv_buffer_create(&plane, bytes, error);
    size_t swap = TIFFIsByteSwapped(file->tiff) ? width - 1 : 0;
    for (size_t p = 0; ok && p < count; p++) {
        const uint8_t *from = whole.bytes + page->plain_start + p * bytes;
        for (size_t i = 0; i < bytes; i++)
            plane.bytes[i] = from[i ^ swap];
        unpack(plane.bytes, bytes / width, &page->shape,
               out + p * mv_tiff_page_bytes(&page->shape));
    }
    mv_buffer_release(&plane);
    mv_buffer_release(&whole);
    return ok;
}
