/* NIfTI and Analyze: the mapping from voxel indices to world space. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/text.h"
#include "format/nifti.h"

static mv_affine from_rows(const double *x, const double *y, const double *z) {
    mv_affine map = {.origin = mv_vec_of(x[3], y[3], z[3])};
    for (int a = 0; a < 3; a++)
        map.axis[a] = mv_vec_of(x[a], y[a], z[a]);
    return map;
}

static bool differ_by_a_voxel(const mv_affine *a, const mv_affine *b, const mv_header *header) {
    size_t size[3];
    mv_header_size(header, size);
    mv_vec last = mv_vec_of((double)size[0] - 1, (double)size[1] - 1, (double)size[2] - 1);
    mv_vec here[8], there[8], to_index[3];
    mv_box_corners(a, mv_vec_of(0, 0, 0), last, here);
    mv_box_corners(b, mv_vec_of(0, 0, 0), last, there);
    mv_inverse_rows(a, to_index);
    for (int c = 0; c < 8; c++)
        for (int axis = 0; axis < 3; axis++)
            if (fabs(mv_dot(to_index[axis], mv_sub(here[c], there[c]))) > 1)
                return true;
    return false;
}

static double spacing_of(double pixdim) {
    return isnormal(pixdim) ? fabs(pixdim) : 1;
}

static bool warn_of_ambiguities(const nifti_2_header *fields, const mv_affine *sform,
                                const mv_affine *qform, mv_header *header, mv_error *error) {
    bool ok = true;
    if (fields->sform_code > 0 && fields->qform_code > 0 && differ_by_a_voxel(sform, qform, header))
        ok = mv_header_add_warning(
            header, error, "its sform and qform differ by more than a voxel; the sform is used");
    if (fields->sform_code <= 0 && fields->qform_code <= 0)
        ok = mv_header_add_warning(header, error,
                                   "it has neither a qform nor an sform, so left and right are not "
                                   "known; its first axis is drawn towards the right");
    for (int d = 1; d <= 3 && d <= fields->dim[0]; d++)
        if (fields->pixdim[d] < 0)
            return ok &&
                   mv_header_add_warning(header, error,
                                         "pixdim[%d] is negative; its sign is ignored, though "
                                         "some programs mirror that axis",
                                         d);
    return ok;
}

bool mv_nifti_read_placement(const nifti_2_header *fields, mv_header *header, mv_error *error) {
    mv_vec spacing;
    header->has_spacing = fields->sform_code > 0 || fields->qform_code > 0;
    for (int a = 0; a < 3; a++) {
        spacing.at[a] = spacing_of(fields->pixdim[a + 1]);
        header->has_spacing |= spacing.at[a] != 1;
    }
    nifti_dmat44 q = nifti_quatern_to_dmat44(
        fields->quatern_b, fields->quatern_c, fields->quatern_d, fields->qoffset_x,
        fields->qoffset_y, fields->qoffset_z, spacing.x, spacing.y, spacing.z, fields->pixdim[0]);
    mv_affine qform = from_rows(q.m[0], q.m[1], q.m[2]);
    double rows[3][4]; /* the header is packed */
    memcpy(rows, (const char *)fields + offsetof(nifti_2_header, srow_x), sizeof rows);
    mv_affine sform = from_rows(rows[0], rows[1], rows[2]);

    header->placement = fields->sform_code > 0   ? sform
                        : fields->qform_code > 0 ? qform
                                                 : mv_scaling(spacing);
    if (fields->dim[0] < 3 && mv_length(header->placement.axis[2]) == 0)
        mv_header_complete_axes(header, 2);

    int unit = XYZT_TO_SPACE(fields->xyzt_units);
    double mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    for (int a = 0; a < 3; a++)
        header->is_in_mm[a] = unit >= NIFTI_UNITS_METER && unit <= NIFTI_UNITS_MICRON;
    mv_header_scale_world(header, mv_vec_of(mm, mm, mm));
    return warn_of_ambiguities(fields, &sform, &qform, header, error);
}

/* SPM keeps the slope and intercept in the fields that NIfTI later used for them. If those are
 * unset, it maps the range of the stored values to the calibrated range. */
static void read_spm_scale(const nifti_1_header *fields, mv_header *header) {
    double slope =
        ((double)fields->cal_max - fields->cal_min) / ((double)fields->glmax - fields->glmin);
    if (isfinite(fields->scl_slope) && fields->scl_slope != 0) {
        header->slope = fields->scl_slope;
        header->intercept = isfinite(fields->scl_inter) ? fields->scl_inter : 0;
    } else if (isnormal(slope)) {
        header->slope = slope;
        header->intercept = fields->cal_min - slope * fields->glmin;
    }
}

/* SPM records which voxel, counted from 1, is at the world's origin. Without that, the middle voxel
 * is at the origin. */
static mv_vec origin_voxel(const mv_file_start *file, const mv_header *header) {
    enum { ORIGINATOR = 253 };
    size_t size[3];
    mv_header_size(header, size);
    mv_vec recorded, middle;
    bool is_recorded = false, is_near = true;
    for (size_t a = 0; a < 3; a++) {
        const uint8_t *bytes = file->start + ORIGINATOR + 2 * a;
        double index = mv_number_at(bytes, MV_INT16, header->big_endian);
        is_recorded |= index != 0;
        is_near &= index > -(double)size[a] && index < 2 * (double)size[a];
        recorded.at[a] = index - 1;
        middle.at[a] = ((double)size[a] - 1) / 2;
    }
    return is_recorded && is_near ? recorded : middle;
}

static bool warn_of_matrix(const char *path, mv_header *header, mv_error *error) {
    if (!mv_ends_with(path, ".hdr") && !mv_ends_with(path, ".hdr.gz"))
        return true;
    char *matrix = mv_nifti_partner(path, ".hdr", ".mat", error);
    bool ok =
        matrix && (access(matrix, F_OK) != 0 ||
                   mv_header_add_warning(header, error,
                                         "SPM would place it by %s, which is not read; save it "
                                         "as NIfTI to keep that place",
                                         matrix));
    free(matrix);
    return ok;
}

bool mv_analyze_read_placement(const mv_file_start *file, const nifti_1_header *fields,
                               mv_header *header, mv_error *error) {
    enum { ORIENT = 252 };
    if (!header->is_color)
        read_spm_scale(fields, header);
    mv_affine *map = &header->placement;
    *map = mv_scaling(mv_vec_of(-spacing_of(fields->pixdim[1]), spacing_of(fields->pixdim[2]),
                                spacing_of(fields->pixdim[3])));
    map->origin = mv_map_point(map, mv_scale(origin_voxel(file, header), -1));
    header->has_spacing = isnormal(fields->pixdim[1]);
    int orient = file->start[ORIENT];
    return warn_of_matrix(file->path, header, error) &&
           (orient < 1 || orient > 5 ||
            mv_header_add_warning(
                header, error,
                "its orient field is %d, which few programs follow; it is drawn as "
                "transverse and unflipped",
                orient));
}
