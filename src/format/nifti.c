/* NIfTI-1 and NIfTI-2, as one file or a .hdr and .img pair, plain or gzipped. nifti_clib gives the
 * headers' layout and the quaternion's maths; its own reader would turn NaN into 0. */
#include "format/nifti.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum {
    NIFTI1_BYTES = 348,
    NIFTI2_BYTES = 540,
    FIRST_CIFTI_INTENT = 3000,
    LAST_CIFTI_INTENT = 3099
};

static const struct {
    int code;
    mv_type type;
    int components;
} datatypes[] = {
    {DT_INT8, MV_INT8, 1},       {DT_UINT8, MV_UINT8, 1},   {DT_INT16, MV_INT16, 1},
    {DT_UINT16, MV_UINT16, 1},   {DT_INT32, MV_INT32, 1},   {DT_UINT32, MV_UINT32, 1},
    {DT_INT64, MV_INT64, 1},     {DT_UINT64, MV_UINT64, 1}, {DT_FLOAT32, MV_FLOAT32, 1},
    {DT_FLOAT64, MV_FLOAT64, 1}, {DT_RGB24, MV_UINT8, 3},   {DT_RGBA32, MV_UINT8, 4},
};

/* Returns the header's length, which gives its version and byte order, or 0 if the file does not
 * start with a NIfTI header. */
static size_t header_bytes(const mv_file_start *file, bool *is_swapped) {
    uint32_t size;
    memcpy(&size, file->start, sizeof size);
    *is_swapped = size != NIFTI1_BYTES && size != NIFTI2_BYTES;
    size = *is_swapped ? __builtin_bswap32(size) : size;
    return size == NIFTI1_BYTES || size == NIFTI2_BYTES ? size : 0;
}

static bool recognises(const mv_file_start *file) {
    bool is_swapped;
    return header_bytes(file, &is_swapped) != 0;
}

/* Converts the fields that are used from a NIfTI-1 or Analyze header to NIfTI-2. */
static nifti_2_header widen(const nifti_1_header *old) {
    nifti_2_header wide = {
        .datatype = old->datatype,
        .intent_code = old->intent_code,
        .vox_offset = fabsf(old->vox_offset) < 1e15f ? (int64_t)old->vox_offset : -1,
    };
    memcpy(wide.magic, old->magic, sizeof old->magic);
    for (int i = 0; i < 8; i++) {
        wide.dim[i] = old->dim[i];
        wide.pixdim[i] = old->pixdim[i];
    }
    if (!NIFTI_VERSION(*old)) /* Analyze 7.5 uses the rest for other things */
        return wide;
    wide.scl_slope = old->scl_slope;
    wide.scl_inter = old->scl_inter;
    wide.xyzt_units = (unsigned char)old->xyzt_units;
    wide.qform_code = old->qform_code;
    wide.sform_code = old->sform_code;
    wide.quatern_b = old->quatern_b;
    wide.quatern_c = old->quatern_c;
    wide.quatern_d = old->quatern_d;
    wide.qoffset_x = old->qoffset_x;
    wide.qoffset_y = old->qoffset_y;
    wide.qoffset_z = old->qoffset_z;
    for (int i = 0; i < 4; i++) {
        wide.srow_x[i] = old->srow_x[i];
        wide.srow_y[i] = old->srow_y[i];
        wide.srow_z[i] = old->srow_z[i];
    }
    return wide;
}

/* The components belong on the fifth axis, but some programs put them on the fourth. */
static void read_intent(int intent, mv_header *header) {
    bool is_color = intent == NIFTI_INTENT_RGB_VECTOR || intent == NIFTI_INTENT_RGBA_VECTOR;
    if (!is_color && intent != NIFTI_INTENT_VECTOR && intent != NIFTI_INTENT_DISPVECT)
        return;
    size_t components = intent == NIFTI_INTENT_RGBA_VECTOR ? 4 : 3;
    if (mv_header_count(header, MV_AXIS_CHANNEL) == 1 &&
        mv_header_count(header, MV_AXIS_TIME) == components)
        header->axes[4].role = MV_AXIS_CHANNEL;
    if (is_color && mv_header_count(header, MV_AXIS_CHANNEL) == components)
        mv_header_mark_color(header, components);
}

static bool read_axes(const nifti_2_header *fields, mv_header *header, mv_error *error) {
    if (fields->intent_code >= FIRST_CIFTI_INTENT && fields->intent_code <= LAST_CIFTI_INTENT)
        return mv_fail(error, "this is a CIFTI matrix, not a volume; take its volume out with: "
                              "wb_command -cifti-separate IN COLUMN -volume-all OUT.nii.gz");
    size_t row = 0;
    while (row < MV_COUNT(datatypes) && datatypes[row].code != fields->datatype)
        row++;
    if (row == MV_COUNT(datatypes))
        return mv_fail(error, "datatype %d (%s) cannot be drawn; save real numbers instead",
                       fields->datatype, nifti_datatype_string(fields->datatype));
    if (fields->dim[0] < 1 || fields->dim[0] > 7)
        return mv_fail(error, "dim[0] is %" PRId64 "; it must be 1 to 7", fields->dim[0]);
    header->type = datatypes[row].type;
    mv_header_mark_color(header, (size_t)datatypes[row].components);
    header->is_label_map = fields->magic[0] == 'n' && fields->intent_code == NIFTI_INTENT_LABEL;
    if (datatypes[row].components == 1 && isfinite(fields->scl_slope) && fields->scl_slope != 0) {
        header->slope = fields->scl_slope;
        header->intercept = isfinite(fields->scl_inter) ? fields->scl_inter : 0;
    }
    bool ok = mv_header_add_axis(header, datatypes[row].components, MV_AXIS_CHANNEL, error);
    for (int d = 1; ok && d <= fields->dim[0]; d++)
        ok = mv_header_add_axis(header, d > 3 && fields->dim[d] == 0 ? 1 : fields->dim[d],
                                d <= 3   ? MV_AXIS_SPACE
                                : d == 4 ? MV_AXIS_TIME
                                         : MV_AXIS_CHANNEL,
                                error);
    if (ok && fields->magic[0] == 'n')
        read_intent(fields->intent_code, header);
    header->may_be_vector = true;
    return ok;
}

static bool read_payload(const mv_file_start *file, const nifti_2_header *fields, size_t size,
                         mv_header *header, mv_error *error) {
    mv_payload *payload = &header->payload;
    if (fields->vox_offset < 0)
        return mv_fail(error, "vox_offset is negative or not a number");
    payload->byte_skip = (size_t)fields->vox_offset;
    if (fields->magic[0] == 'n' && fields->magic[1] == '+') {
        payload->encoding = file->is_gzip ? MV_DEFLATE : MV_PLAIN;
        if (payload->byte_skip < size) /* some writers leave it at 0 */
            payload->byte_skip = size + 4;
        return mv_nifti_read_labels(file, size, payload->byte_skip, header, error);
    }
    char *image = mv_nifti_partner(file->path, ".hdr", ".img", error);
    bool ok = image && mv_header_add_file(header, "", image, error);
    payload->encoding = ok && mv_ends_with(image, ".gz") ? MV_DEFLATE : MV_PLAIN;
    free(image);
    return ok;
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    bool is_swapped;
    size_t size = header_bytes(file, &is_swapped);
    if (file->start_size < size)
        return mv_fail(error, "the header is cut short: expected %zu bytes, found %zu", size,
                       file->start_size);
    union {
        nifti_1_header one;
        nifti_2_header two;
    } stored;
    memcpy(&stored, file->start, sizeof stored);
    if (is_swapped)
        swap_nifti_header(&stored, size == NIFTI1_BYTES ? 1 : 2);
    nifti_2_header fields = size == NIFTI1_BYTES ? widen(&stored.one) : stored.two;
    bool is_analyze = size == NIFTI1_BYTES && !NIFTI_VERSION(stored.one);
    header->format = size == NIFTI2_BYTES ? "NIfTI-2" : is_analyze ? "Analyze 7.5" : "NIfTI-1";
    header->big_endian = file->start[0] == 0;
    return read_axes(&fields, header, error) &&
           (is_analyze ? mv_analyze_read_placement(file, &stored.one, header, error)
                       : mv_nifti_read_placement(&fields, header, error)) &&
           read_payload(file, &fields, size, header, error);
}

const mv_format_reader mv_nifti_reader = {"NIfTI", recognises, read_header, .load = mv_payload_load,
                                          .origin = MV_FROM_MEDICINE};
