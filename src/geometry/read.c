/* Finds a file's format, and reads its geometry or its values. */
#include "format/dataset.h"
#include "geometry/formats.h"
#include "geometry/values.h"

/* The order matters where two formats would take the same file. A binary STL may start with any
 * text, and those that go by a file's name come last. */
static const mv_geometry_format *const formats[] = {
    &mv_binary_stl_format, &mv_ascii_stl_format, &mv_ply_format,  &mv_vtk_legacy_format,
    &mv_vtp_format,        &mv_gifti_format,     &mv_curv_format, &mv_surface_format,
    &mv_tck_format,        &mv_trk_format,       &mv_fcsv_format, &mv_markups_format,
    &mv_npy_values_format, &mv_annot_format,     &mv_obj_format,  &mv_table_format,
};

/* What recognises a file. At most one of these is not NULL. */
typedef struct {
    const mv_geometry_format *format;
    const mv_format_reader *volume_reader;
} recognition;

/* This and the next fail only if the machine does. */
static bool find_volume_reader(const mv_file_start *head, recognition *found, mv_error *error) {
    mv_dataset dataset;
    bool ok = mv_dataset_open(head->context, &dataset, head->path, &(mv_read_options){0}, error);
    found->volume_reader = dataset.reader;
    mv_dataset_release(&dataset);
    return ok || found->volume_reader || error->fault == MV_BAD_INPUT;
}

static bool find_format(const mv_file_start *head, recognition *found, mv_error *error) {
    *found = (recognition){0};
    for (size_t i = 0; head->start_size && i < MV_COUNT(formats); i++) {
        if (!formats[i]->recognises(head))
            continue;
        if (formats[i]->has_no_signature && !find_volume_reader(head, found, error))
            return false;
        if (!formats[i]->has_no_signature ||
            (!found->volume_reader && mv_check_not_foreign(head, error)))
            found->format = formats[i];
        break;
    }
    return true;
}

static bool find_content(mv_geometry_file *file, mv_file_content *content, mv_error *error) {
    recognition found;
    if (!find_format(&file->head, &found, error))
        return false;
    if (!found.format)
        return true;
    *content = found.format->read ? MV_HOLDS_GEOMETRY : MV_HOLDS_VALUES;
    return !found.format->find_content || found.format->find_content(file, content, error);
}

bool mv_find_file_content(const mv_context *context, const char *path, mv_file_content *content,
                          mv_error *error) {
    MV_USE_C_LOCALE();
    *content = MV_HOLDS_OTHER;
    struct stat status;
    /* Opening a named pipe would let its writer go on, and lose what that writes. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    mv_geometry_file file;
    bool ok =
        mv_geometry_file_open(context, path, &file, error) && find_content(&file, content, error);
    mv_geometry_file_close(&file);
    return ok || error->fault == MV_BAD_INPUT;
}

bool mv_is_geometry_file(const mv_context *context, const char *path) {
    mv_file_content content;
    mv_error ignored;
    return mv_find_file_content(context, path, &content, &ignored) && content == MV_HOLDS_GEOMETRY;
}

static bool recognise(const mv_file_start *head, recognition *found, mv_error *error) {
    return find_format(head, found, error) &&
           (found->format || find_volume_reader(head, found, error));
}

static bool fail_unknown(const mv_file_start *head, const char *expected, mv_error *error) {
    return mv_check_not_empty(head, error) && mv_check_not_foreign(head, error) &&
           mv_fail(error, "not %s", expected);
}

/* If the file was rewritten meanwhile, that explains any other error. */
static bool close_file(mv_geometry_file *file, bool ok, mv_error *error) {
    ok = mv_buffer_check(&file->stored, error) && ok;
    mv_geometry_file_close(file);
    return ok;
}

static bool read_geometry(mv_geometry_file *file, mv_geometry_builder *builder, mv_error *error) {
    recognition found;
    if (!recognise(&file->head, &found, error))
        return false;
    const mv_geometry_format *format = found.format;
    if (found.volume_reader)
        return mv_fail(error, "it holds a volume (%s), and no geometry; list it under \"volumes\"",
                       found.volume_reader->name);
    if (!format)
        return fail_unknown(&file->head,
                            "an STL, PLY, OBJ, VTK, GIFTI, FreeSurfer, TCK, TRK or markups file, "
                            "or a table whose name ends in .csv, .tsv, .txt or .xyz",
                            error);
    if (!format->read)
        return mv_fail(error,
                       "it holds values for each vertex (%s), and no geometry; give it as the "
                       "\"scalars\" of a geometry",
                       format->name);
    builder->geometry.format = format->name;
    return mv_geometry_file_unpack(file, format->is_text, error) &&
           format->read(file, builder, error);
}

bool mv_geometry_read(const mv_context *context, const char *path, mv_geometry *geometry,
                      mv_error *error) {
    MV_USE_C_LOCALE();
    mv_geometry_file file;
    mv_geometry_builder builder = {0};
    bool ok =
        mv_geometry_file_open(context, path, &file, error) && read_geometry(&file, &builder, error);
    ok = close_file(&file, ok, error);
    if (ok && builder.surplus_arrays)
        mv_warn(context, "%s: only its first %d arrays of values are read", path,
                MV_MAX_VERTEX_ARRAYS);
    *geometry = ok ? mv_geometry_finish(&builder) : (mv_geometry){0};
    mv_geometry_builder_release(&builder);
    return ok;
}

static bool read_values(mv_geometry_file *file, size_t vertex_count, mv_vertex_values *values,
                        mv_error *error) {
    const mv_file_start *head = &file->head;
    recognition found;
    if (!recognise(head, &found, error))
        return false;
    const mv_geometry_format *format = found.format;
    if (found.volume_reader)
        return mv_read_volume_values(head->context, head->path, vertex_count, values, error);
    if (!format)
        return fail_unknown(head,
                            "a GIFTI, curv, annotation, MGH, NIfTI or NumPy file, or a column of "
                            "numbers whose name ends in .csv, .tsv, .txt or .1D",
                            error);
    if (!format->read_values)
        return mv_fail(error, "its format, %s, is not one of values for each vertex", format->name);
    values->format = format->name;
    return mv_geometry_file_unpack(file, format->is_text, error) &&
           format->read_values(file, vertex_count, values, error) &&
           mv_check_value_count(values->count, vertex_count, error);
}

bool mv_vertex_values_read(const mv_context *context, const char *path, size_t vertex_count,
                           mv_vertex_values *values, mv_error *error) {
    MV_USE_C_LOCALE();
    mv_geometry_file file;
    *values = (mv_vertex_values){0};
    bool ok = mv_geometry_file_open(context, path, &file, error) &&
              read_values(&file, vertex_count, values, error);
    ok = close_file(&file, ok, error);
    if (!ok)
        mv_vertex_values_release(values);
    return ok;
}
