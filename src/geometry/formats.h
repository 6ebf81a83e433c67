/* The interface of the formats of geometry and overlays. To add a format, write a file with an
 * mv_geometry_format, and add it to `formats` in read.c. */
#ifndef MV_GEOMETRY_FORMATS_H
#define MV_GEOMETRY_FORMATS_H

#include "geometry/builder.h"
#include "geometry/file.h"

typedef struct {
    const char *name;
    bool (*recognises)(const mv_file_start *head);
    /* These get an unpacked file. Either is NULL if the format cannot hold that. `vertex_count` is
     * as for mv_vertex_values_read, which checks it afterwards. */
    bool (*read)(const mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error);
    bool (*read_values)(const mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                        mv_error *error);
    /* NULL, unless some of the format's files hold no geometry. For those, this changes *content.
     * It may unpack the file. */
    bool (*find_content)(mv_geometry_file *file, mv_file_content *content, mv_error *error);
    bool is_text;          /* its files may be in UTF-16 */
    bool has_no_signature; /* it gives way to a format of volumes that recognises the file */
} mv_geometry_format;

extern const mv_geometry_format mv_binary_stl_format, mv_ascii_stl_format, mv_ply_format,
    mv_obj_format, mv_vtk_legacy_format, mv_vtp_format, mv_gifti_format, mv_surface_format,
    mv_curv_format, mv_annot_format, mv_npy_values_format, mv_tck_format, mv_trk_format,
    mv_markups_format, mv_fcsv_format, mv_table_format;

#endif
