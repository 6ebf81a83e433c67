/* DICOM: what one file is, and what it says of all its frames. */
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "format/dicom.h"

#define STORAGE "1.2.840.10008.5.1.4.1.1."

/* A file's own term is never shown, since it may be any text. The first row stands for those that
 * are not listed. */
static const mv_dicom_modality modalities[] = {
    {"", "DICOM", MV_MODALITY_UNKNOWN}, {"CT", "CT", MV_MODALITY_CT},
    {"MR", "MR", MV_MODALITY_MR},       {"PT", "PET", MV_MODALITY_PET},
    {"NM", "NM", MV_MODALITY_NM},       {"RTDOSE", "RTDOSE", MV_MODALITY_DOSE},
    {"SEG", "SEG", MV_MODALITY_OTHER},  {"RTIMAGE", "RTIMAGE", MV_MODALITY_OTHER},
    {"US", "US", MV_MODALITY_OTHER},    {"IVUS", "IVUS", MV_MODALITY_OTHER},
    {"CR", "CR", MV_MODALITY_OTHER},    {"DX", "DX", MV_MODALITY_OTHER},
    {"MG", "MG", MV_MODALITY_OTHER},    {"XA", "XA", MV_MODALITY_OTHER},
    {"RF", "RF", MV_MODALITY_OTHER},    {"PX", "PX", MV_MODALITY_OTHER},
    {"OP", "OP", MV_MODALITY_OTHER},    {"OPT", "OPT", MV_MODALITY_OTHER},
    {"OCT", "OCT", MV_MODALITY_OTHER},  {"ES", "ES", MV_MODALITY_OTHER},
    {"SM", "SM", MV_MODALITY_OTHER},    {"XC", "XC", MV_MODALITY_OTHER},
    {"OT", "OT", MV_MODALITY_OTHER}};

static bool is_class(const mv_dicom_file *file, const char *uid) {
    return strcmp(file->sop_class.text, uid) == 0;
}

static bool is_segmentation(const mv_dicom_file *file) {
    return is_class(file, STORAGE "66.4") || is_class(file, STORAGE "66.7");
}

/* Whether a file without pixels must have lost them. A dose may hold only histograms, and MR
 * spectroscopy has rows but no pixels. */
static bool needs_pixels(const mv_dicom_file *file, const mv_dicom_module *module) {
    if (mv_dicom_get(file->root, MV_TAG_BITS_ALLOCATED).size)
        return true;
    if (!*file->sop_class.text)
        return file->has_preamble;
    return is_segmentation(file) ||
           (module->is_image_class(file->sop_class.text) && !is_class(file, STORAGE "481.2"));
}

static mv_dicom_kind kind_of_image(const mv_dicom_file *file, mv_modality modality) {
    if (!is_segmentation(file))
        return modality == MV_MODALITY_DOSE ? MV_DICOM_DOSE : MV_DICOM_IMAGE;
    return mv_dicom_is(file->root, MV_TAG_SEGMENTATION_TYPE, "FRACTIONAL") ? MV_DICOM_FRACTIONAL
           : mv_dicom_is(file->root, MV_TAG_SEGMENTATION_TYPE, "LABELMAP") ? MV_DICOM_LABELMAP
                                                                           : MV_DICOM_BINARY;
}

static uint64_t hash_uid(mv_dicom_node root, mv_dicom_tag tag, uint64_t fallback) {
    mv_dicom_text uid = mv_dicom_get_text(root, tag);
    return *uid.text ? mv_hash_text(uid.text) : fallback;
}

static void identify(mv_dicom_image *image, const mv_dicom_file *file) {
    mv_dicom_node root = file->root;
    int row = mv_names_find(MV_NAMES(modalities), mv_dicom_get_text(root, MV_TAG_MODALITY).text);
    image->modality = &modalities[row < 0 ? 0 : row];
    image->kind = kind_of_image(file, image->modality->modality);
    image->series_number = mv_dicom_get_number(root, MV_TAG_SERIES_NUMBER, INFINITY);
    if (fabs(image->series_number) > INT32_MAX)
        image->series_number = INFINITY;
    image->instance_number = mv_dicom_get_number(root, MV_TAG_INSTANCE_NUMBER, 0);
    image->instance_id = hash_uid(root, MV_TAG_SOP_INSTANCE_UID, 0);
    image->series_id = hash_uid(root, MV_TAG_SERIES_INSTANCE_UID, MV_HASH(0, image->series_number));
    /* Each segmentation numbers its segments afresh, so two are never joined. */
    if (image->kind >= MV_DICOM_BINARY)
        image->series_id = hash_uid(root, MV_TAG_CONCATENATION_UID, image->instance_id);
    image->is_localizer = mv_dicom_contains(root, MV_TAG_IMAGE_TYPE, "LOCALIZER");
    image->has_burned_in_text = mv_dicom_is(root, MV_TAG_BURNED_IN_ANNOTATION, "YES");
}

/* The two values have the sign of the pixels, whatever their value representation says. */
static void read_padding(mv_dicom_image *image, mv_dicom_node root,
                         const mv_dicom_encoding *encoding) {
    mv_dicom_value value = mv_dicom_get(root, MV_TAG_PIXEL_PADDING_VALUE);
    mv_dicom_value limit = mv_dicom_get(root, MV_TAG_PIXEL_PADDING_RANGE_LIMIT);
    mv_type type = mv_dicom_is_signed(encoding) ? MV_INT16 : MV_UINT16;
    image->has_padding = value.size == 2 && encoding->colors < MV_DICOM_PALETTE;
    if (!image->has_padding)
        return;
    image->padding[0] = mv_voxel_at(value.bytes, type, 0);
    image->padding[1] = mv_voxel_at(limit.size == 2 ? limit.bytes : value.bytes, type, 0);
}

static bool read_common_source(const mv_dicom_image *image, const mv_dicom_file *file,
                               mv_dicom_pixel_element pixels, mv_dicom_source *source,
                               mv_error *error) {
    mv_dicom_encoding *encoding = &source->encoding;
    if (!mv_dicom_read_encoding(file, pixels, encoding, error))
        return false;
    if (image->kind >= MV_DICOM_BINARY) {
        if (encoding->samples > 1 || encoding->bits_allocated > 16 || mv_dicom_is_signed(encoding))
            return mv_fail(error, "a segmentation must have one unsigned sample of up to 16 bits");
        encoding->colors = MV_DICOM_MONOCHROME2; /* a label map's palette is only for display */
        return true;
    }
    source->has_lut = encoding->colors < MV_DICOM_PALETTE &&
                      mv_dicom_first(file->root, MV_TAG_MODALITY_LUT_SEQUENCE).item;
    mv_dicom_table tables[3];
    if (source->has_lut && encoding->bits_allocated > 16)
        return mv_fail(error, "a modality LUT needs pixels of up to 16 bits");
    return (!source->has_lut && encoding->colors != MV_DICOM_PALETTE) ||
           mv_dicom_read_tables(file->root, encoding, tables, error);
}

static bool read_slices(mv_dicom_image *image, const mv_dicom_file *file, size_t index,
                        mv_dicom_pixel_element pixels, mv_error *error) {
    mv_dicom_node root = file->root;
    double frames = fmax(mv_dicom_get_number(root, MV_TAG_NUMBER_OF_FRAMES, 1), 1);
    if (frames > MV_DICOM_MAX_SLICES)
        return mv_fail(error, "it has more than %d frames", MV_DICOM_MAX_SLICES);
    if (frames > 1 && mv_dicom_get(root, MV_TAG_TOTAL_PIXEL_MATRIX_COLUMNS).size)
        return mv_fail(error, "it is a tiled slide, which mvrender does not read; export a region "
                              "as TIFF");
    mv_dicom_source common = {.file = index, .tiles_across = 1, .slope = 1};
    common.is_deflated = file->inflated.bytes != NULL;
    common.data_start = common.is_deflated ? 0 : (size_t)(file->data.bytes - file->mapped.bytes);
    if (!read_common_source(image, file, pixels, &common, error))
        return false;
    if (!common.has_lut)
        read_padding(image, root, &common.encoding);
    if (image->modality->modality == MV_MODALITY_PET)
        mv_dicom_read_uptake(&image->uptake, root);
    mv_dicom_span *spans =
        mv_dicom_find_frames(file, pixels, &common.encoding, (size_t)frames, error);
    bool ok = spans && mv_dicom_read_frames(image, root, common, spans, (size_t)frames, error);
    free(spans);
    if (image->kind >= MV_DICOM_BINARY)
        return ok && mv_dicom_read_segments(image, root, error);
    return ok && (!mv_dicom_contains(root, MV_TAG_IMAGE_TYPE, "MOSAIC") ||
                  mv_dicom_split_mosaic(image, root, error));
}

static bool read_file(mv_dicom_image *image, mv_dicom_file *file, const mv_dicom_module *module,
                      size_t index, mv_error *error) {
    if (is_class(file, MV_DICOM_DIRECTORY_CLASS))
        return true;
    bool is_parsed = is_class(file, STORAGE "481.3") || mv_dicom_parse(file, module, error);
    if (is_class(file, STORAGE "481.3")) {
        image->kind = MV_DICOM_STRUCTURE_SET;
        return true;
    }
    if (!is_parsed) /* a damaged report, say, does not matter */
        return error->fault == MV_BAD_INPUT && !needs_pixels(file, module) &&
               !is_class(file, STORAGE "481.2");
    mv_dicom_pixel_element pixels;
    if (!mv_dicom_find_pixels(file, &pixels, error))
        return false;
    if (!pixels.tag)
        return !needs_pixels(file, module) ||
               mv_fail(error, "is cut short: it is an image, but has no pixels");
    identify(image, file);
    if (read_slices(image, file, index, pixels, error))
        return true;
    image->slice_count = 0;
    return error->fault == MV_BAD_INPUT &&
           (image->problem = mv_format(error, "%s", error->message));
}

bool mv_dicom_read_image(mv_dicom_image *image, const mv_dicom_module *module,
                         const mv_payload *payload, size_t index, mv_error *error) {
    MV_USE_C_LOCALE();
    *image = (mv_dicom_image){0};
    mv_dicom_file file;
    bool ok = mv_dicom_open(payload->guard, &file, payload->files[index], error) &&
              read_file(image, &file, module, index, error);
    mv_dicom_close(&file);
    return ok;
}

void mv_dicom_image_release(mv_dicom_image *image) {
    for (size_t i = 0; i < image->segment_count; i++)
        free(image->segments[i].name);
    free(image->segments);
    free(image->slices);
    free(image->problem);
}
