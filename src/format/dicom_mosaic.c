/* DICOM: Siemens mosaics, which hold the slices of a volume as the tiles of one frame. */
#include <stdlib.h>

#include "base/binary.h"
#include "base/memory.h"
#include "format/dicom.h"

enum { CSA_START_BYTES = 16, CSA_NAME_BYTES = 64, CSA_ENTRY_BYTES = 84, CSA_ITEM_BYTES = 16 };

/* Takes `count` items off the front of a CSA header, and reads the first three as numbers. */
static bool take_csa_items(mv_bytes *rest, int32_t count, mv_vec *numbers) {
    *numbers = mv_vec_of(NAN, NAN, NAN);
    for (int32_t i = 0; i < count; i++) {
        if (rest->size < CSA_ITEM_BYTES)
            return false;
        size_t length = mv_uint32_at(rest->bytes + 4, false);
        *rest = mv_bytes_after(*rest, CSA_ITEM_BYTES);
        if (length > rest->size)
            return false;
        if (i < 3)
            numbers->at[i] = mv_dicom_take_number(&(mv_dicom_value){rest->bytes, length, "DS"});
        *rest = mv_bytes_after(*rest, mv_round_up(length, 4));
    }
    return true;
}

/* Sets *tiles and *normal if the CSA header has them. Returns false if it is damaged. */
static bool read_csa(mv_dicom_value header, double *tiles, mv_vec *normal) {
    if (header.size < CSA_START_BYTES || memcmp(header.bytes, "SV10", 4) != 0)
        return true;
    mv_bytes rest = {header.bytes + CSA_START_BYTES, header.size - CSA_START_BYTES};
    for (int32_t left = mv_int32_at(header.bytes + 8, false); left > 0; left--) {
        if (rest.size < CSA_ENTRY_BYTES)
            return false;
        mv_dicom_text name = mv_dicom_text_of((mv_bytes){rest.bytes, CSA_NAME_BYTES});
        int32_t items = mv_int32_at(rest.bytes + 76, false);
        rest = mv_bytes_after(rest, CSA_ENTRY_BYTES);
        mv_vec numbers;
        if (!take_csa_items(&rest, items, &numbers))
            return false;
        if (strcmp(name.text, "NumberOfImagesInMosaic") == 0 && numbers.x >= 1)
            *tiles = numbers.x;
        if (strcmp(name.text, "SliceNormalVector") == 0 && fabs(mv_length(numbers) - 1) < 0.1)
            *normal = mv_unit(numbers);
    }
    return true;
}

/* A private element lies in the block that its creator has reserved, which is usually the first. */
static mv_dicom_value get_private(mv_dicom_node root, mv_dicom_tag usual, const char *creator) {
    for (uint32_t block = 0x10; block < 0x20; block++)
        if (mv_dicom_is(root, (usual & 0xffff0000) | block, creator))
            return mv_dicom_get(root, (usual & 0xffff00ff) | block << 8);
    return mv_dicom_get(root, usual);
}

bool mv_dicom_split_mosaic(mv_dicom_image *image, mv_dicom_node root, mv_error *error) {
    if (image->slice_count > 1)
        return mv_fail(error, "it is a mosaic of several frames, which mvrender does not read");
    mv_dicom_slice sheet = image->slices[0];
    mv_dicom_value stated = get_private(root, MV_TAG_SIEMENS_IMAGES_IN_MOSAIC, "SIEMENS MR HEADER");
    double tiles = stated.size == 2 ? mv_uint16_at(stated.bytes, false) : 0;
    mv_vec normal = mv_dicom_normal(&sheet);
    if (!read_csa(get_private(root, MV_TAG_SIEMENS_CSA_IMAGE_HEADER, "SIEMENS CSA HEADER"), &tiles,
                  &normal))
        return mv_fail(error, "it is a mosaic whose CSA header is cut short or damaged");
    if (tiles < 1)
        return mv_fail(error, "it is a mosaic that does not give its number of tiles; export it "
                              "again with Siemens' private elements");
    const size_t size[2] = {sheet.source.encoding.columns, sheet.source.encoding.rows};
    size_t across = tiles <= UINT16_MAX ? (size_t)ceil(sqrt(tiles)) : SIZE_MAX;
    if (size[0] % across || size[1] % across)
        return mv_fail(error, "it is a mosaic whose size does not divide into its tiles");
    mv_dicom_slice *slices = mv_alloc((size_t)tiles, sizeof *slices, error);
    if (!slices)
        return false;
    free(image->slices);
    image->slices = slices;
    image->slice_count = (size_t)tiles;
    /* The position is that of the whole sheet, centred on the first tile. */
    sheet.source.tiles_across = across;
    for (int a = 0; a < 2; a++) {
        size_t margins = size[a] - size[a] / across;
        sheet.position = mv_add(
            sheet.position, mv_scale(sheet.directions[a], sheet.spacing[a] * (double)margins / 2));
    }
    double step = sheet.step != 0 ? fabs(sheet.step) : sheet.thickness;
    for (size_t i = 0; i < image->slice_count; i++) {
        slices[i] = sheet;
        slices[i].source.tile = i;
        slices[i].position = mv_add(sheet.position, mv_scale(normal, step * (double)i));
    }
    return isfinite(mv_length(slices[image->slice_count - 1].position)) ||
           mv_fail(error, "it is a mosaic whose spacing is too large");
}
