/* TIFF: the planes of an image that OME's XML describes, in one file or in a set of them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/group.h"
#include "base/input.h"
#include "base/text.h"
#include "format/ome.h"
#include "format/tiff.h"

#define NOWHERE SIZE_MAX

enum { MAX_PLANES = 1 << 22 };

typedef struct {
    mv_tiff_file *file;
    mv_header *header;
    mv_ome ome;
    mv_ome_image image; /* the chosen image; find_planes converts its channels to pages */
    /* For each of the image's runs, the index of its file in the payload, or NOWHERE. NULL if all
     * the runs are in `file`. */
    size_t *files;
    mv_tiff_shape shape;
} ome_reader;

static bool parse_text(mv_ome *ome, const char *text, const char *own_uuid, mv_error *error) {
    return text &&
           mv_ome_parse(ome, (mv_bytes){(const uint8_t *)text, strlen(text)}, own_uuid, error);
}

/* Reads the XML from the file that `metadata_file` names. A set may keep its XML in only one of its
 * TIFF files, or in a companion file. */
static bool read_metadata_file(ome_reader *reader, mv_error *error) {
    char *path = mv_path_beside(reader->file->path, reader->ome.metadata_file, error);
    const char *uuid = reader->ome.uuid ? reader->ome.uuid : "";
    mv_ome real = {0};
    mv_buffer xml = {0};
    mv_tiff_file other = {0};
    bool ok =
        path && (mv_ends_with(path, ".ome") || mv_ends_with(path, ".xml")
                     ? mv_buffer_map(reader->file->guard, &xml, path, error) &&
                           mv_ome_parse(&real, (mv_bytes){xml.bytes, xml.size}, uuid, error)
                     : mv_tiff_open(reader->file->guard, &other, path, true, error) &&
                           parse_text(&real, mv_tiff_description(&other, 0, error), uuid, error));
    if (!ok && path && error->fault == MV_BAD_INPUT)
        ok = mv_header_add_warning(reader->header, error,
                                   "only its own pages are read, as plain slices, "
                                   "since the OME XML of its set is not: %s: %s",
                                   path, error->message);
    mv_tiff_close(&other);
    mv_buffer_release(&xml);
    free(reader->header->metadata_file);
    reader->header->metadata_file = path;
    mv_ome_release(&reader->ome);
    reader->ome = real;
    return ok;
}

static int compare_names(const void *user, size_t a, size_t b) {
    const mv_ome_run *runs = user;
    return strcmp(runs[a].file ? runs[a].file : "", runs[b].file ? runs[b].file : "");
}

/* Clears each run's file name if it means the file being read. If all the runs give one name, that
 * is taken to be this file's name before it was renamed. */
static void recognise_own_name(ome_reader *reader) {
    mv_ome *ome = &reader->ome;
    const char *slash = strrchr(reader->file->path, '/'),
               *own = slash ? slash + 1 : reader->file->path;
    bool is_alone = true;
    for (size_t r = 1; r < ome->run_count; r++)
        is_alone &= compare_names(ome->runs, 0, r) == 0;
    for (size_t r = 0; r < ome->run_count; r++) {
        mv_ome_run *run = &ome->runs[r];
        if (is_alone || (run->file && strcmp(run->file, own) == 0)) {
            free(run->file);
            run->file = NULL;
        }
    }
}

/* The first image with a plane in the file being read. */
static size_t own_image(const mv_ome *ome) {
    for (size_t i = 0; i < ome->image_count; i++)
        for (size_t r = ome->images[i].first_run; r < ome->images[i].end_run; r++)
            if (!ome->runs[r].file)
                return i;
    return 0;
}

static bool choose_image(ome_reader *reader, const mv_read_options *options, mv_error *error) {
    for (size_t i = 0; reader->ome.run_count && i < reader->ome.image_count; i++) {
        const mv_ome_image *image = &reader->ome.images[i];
        mv_tiff_axes axes = {MV_OME_LETTERS, {0}};
        memcpy(axes.sizes, image->size, sizeof image->size);
        if (!mv_tiff_add_entry(reader->header, &axes, image->name, error))
            return false;
    }
    if (reader->ome.run_count &&
        !mv_choose_series(reader->header, options, own_image(&reader->ome), error))
        return false;
    reader->image = reader->ome.images[reader->header->series];
    return true;
}

/* Sets the spacing. An axis without one gets 1 micrometre, as in ImageJ; but if x is in another
 * unit, the axis gets the spacing of x. */
static void set_spacing(const mv_ome_image *image, mv_header *header) {
    for (int a = 0; !isnan(image->spacing[OME_X]) && a < 3; a++) {
        if (!isnan(image->spacing[a]))
            mv_tiff_place_axis(header, a, image->spacing[a], image->mm[a]);
        else
            mv_tiff_place_axis(header, a, image->mm[OME_X] == 1e-3 ? 1 : image->spacing[OME_X],
                               image->mm[OME_X]);
    }
}

static bool add_displays(const ome_reader *reader, mv_error *error) {
    bool ok = true;
    for (size_t c = reader->image.first_channel; ok && c < reader->image.end_channel; c++)
        ok = mv_header_add_display(reader->header, reader->ome.channels[c], error);
    return ok;
}

/* Adds a file of the set to the payload. *index is NOWHERE if the file cannot be opened. */
static bool add_file(ome_reader *reader, const char *name, size_t *index, size_t *missing,
                     mv_error *error) {
    mv_header *header = reader->header;
    char *path = name ? mv_path_beside(reader->file->path, name, error)
                      : mv_format(error, "%s", reader->file->path);
    size_t size;
    int descriptor = path ? mv_input_file(reader->file->guard, path, &size, error) : -1;
    *index = descriptor < 0 ? NOWHERE : header->payload.file_count;
    bool ok =
        descriptor >= 0
            ? mv_header_add_file(header, "", path, error)
            : error->fault == MV_BAD_INPUT &&
                  ((*missing)++ ||
                   mv_header_add_warning(header, error, "a file of its OME set is missing: %s: %s",
                                         path, error->message));
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return ok;
}

static bool find_files(ome_reader *reader, mv_error *error) {
    const mv_ome_run *runs = reader->ome.runs ? reader->ome.runs + reader->image.first_run : NULL;
    size_t count = reader->image.end_run - reader->image.first_run, missing = 0;
    bool has_others = false;
    for (size_t r = 0; runs && r < count; r++)
        has_others |= runs[r].file != NULL;
    if (!has_others)
        return true;
    bool ok = (reader->files = mv_first_equal(count, compare_names, runs, error));
    for (size_t r = 0; ok && r < count; r++) {
        if (reader->files[r] == r)
            ok = add_file(reader, runs[r].file, &reader->files[r], &missing, error);
        else
            reader->files[r] = reader->files[reader->files[r]];
    }
    return ok;
}

static bool is_index(double index, double count) {
    return index >= 0 && index < count && index == floor(index);
}

static bool find_shape(ome_reader *reader, mv_error *error) {
    reader->shape = reader->file->pages[0].shape;
    size_t r = 0, count = reader->image.end_run - reader->image.first_run;
    while (reader->files && r < count && reader->files[r] == NOWHERE)
        r++;
    if (r == count)
        return true;
    const mv_ome_run *run = &reader->ome.runs[reader->image.first_run + r];
    bool is_elsewhere = run->file && reader->files;
    mv_tiff_file other = {0}, *file = is_elsewhere ? &other : reader->file;
    bool ok =
        !is_elsewhere || mv_tiff_open(reader->file->guard, &other,
                                      reader->header->payload.files[reader->files[r]], true, error);
    if (ok && is_index(run->page, (double)file->page_count)) {
        reader->shape = file->pages[(size_t)run->page].shape;
        ok = mv_tiff_check_page(file, (size_t)run->page, &reader->shape, error);
    }
    mv_tiff_close(&other);
    return ok || (run->file && mv_error_context(error, "%s", run->file));
}

static mv_tiff_axes axes_of(const ome_reader *reader) {
    mv_tiff_axes axes = mv_tiff_page_axes(&reader->shape);
    for (int a = 0; a < 3; a++)
        mv_tiff_append_axis(&axes, MV_OME_LETTERS[reader->image.order[a]],
                            reader->image.size[reader->image.order[a]]);
    return axes;
}

/* The index of a run's first plane in the image, or NOWHERE if the run's indices are invalid. */
static size_t start_of(const mv_ome_image *image, const mv_ome_run *run) {
    double start = 0;
    for (int a = 3; a-- > 0;) {
        int axis = image->order[a];
        if (!is_index(run->first[axis], image->size[axis]))
            return NOWHERE;
        start = start * image->size[axis] + run->first[axis];
    }
    return is_index(run->page, MAX_PLANES) ? (size_t)start : NOWHERE;
}

/* Assigns a file and a page to each plane. The first run that covers a plane wins, so a run ends
 * where it meets an earlier one. */
static void follow_runs(const ome_reader *reader, mv_tiff_layout *layout) {
    for (size_t p = 0; p < layout->count; p++)
        layout->planes[p] = (mv_tiff_plane){NOWHERE, .place = p};
    for (size_t r = 0; r < reader->image.end_run - reader->image.first_run; r++) {
        const mv_ome_run *run = &reader->ome.runs[reader->image.first_run + r];
        size_t start = start_of(&reader->image, run), file = reader->files ? reader->files[r] : 0;
        for (size_t i = 0; start != NOWHERE && file != NOWHERE && (double)i < run->count &&
                           start + i < layout->count && layout->planes[start + i].file == NOWHERE;
             i++) {
            size_t page = (size_t)run->page + i;
            if (!run->file && page >= reader->file->page_count)
                break;
            layout->planes[start + i] = (mv_tiff_plane){file, page, .place = start + i};
        }
    }
}

/* An interrupted acquisition lacks its last planes. This keeps the complete steps along the slowest
 * axis, and warns of the rest. */
static bool keep_whole_steps(ome_reader *reader, mv_tiff_layout *layout, mv_error *error) {
    size_t found = 0;
    while (found < layout->count && layout->planes[found].file != NOWHERE)
        found++;
    if (found == layout->count)
        return true;
    int slowest = 2;
    while (slowest > 0 && reader->image.size[reader->image.order[slowest]] == 1)
        slowest--;
    double *size = &reader->image.size[reader->image.order[slowest]];
    size_t described = layout->count, step = described / (size_t)*size, steps = found / step;
    /* A file with one page may be the first of a folder that the stack was split into. */
    layout->count = reader->files || reader->file->page_count > 1 ? steps * step : 0;
    if (!layout->count)
        return true;
    *size = (double)steps;
    return mv_header_add_warning(reader->header, error,
                                 "only the first %zu of the %zu planes that its "
                                 "description tells of are there, and are drawn",
                                 layout->count, described);
}

static int compare_planes(const void *left, const void *right) {
    const mv_tiff_plane *a = left, *b = right;
    return a->file != b->file ? MV_COMPARE(a->file, b->file) : MV_COMPARE(a->place, b->place);
}

static bool check_own_pages(ome_reader *reader, mv_tiff_layout *layout, mv_error *error) {
    for (mv_tiff_plane *plane = layout->planes; plane < layout->planes + layout->count; plane++) {
        if (!mv_tiff_check_page(reader->file, plane->page, &layout->shape, error))
            return false;
        plane->offset = reader->file->pages[plane->page].offset;
    }
    size_t pages = 0;
    for (size_t p = 0; p < reader->file->page_count; p++)
        pages += !reader->file->pages[p].is_reduced;
    return reader->ome.image_count > 1 || pages <= layout->count ||
           mv_header_add_warning(reader->header, error,
                                 "only the %zu of its %zu pages that its description "
                                 "tells of are drawn",
                                 layout->count, pages);
}

static bool find_planes(ome_reader *reader, mv_tiff_image *image, mv_error *error) {
    if (!find_files(reader, error) || !find_shape(reader, error))
        return false;
    /* SizeC counts the samples of a pixel too, though some programs forget them. */
    if (reader->shape.samples && reader->image.size[OME_C] >= reader->shape.samples)
        reader->image.size[OME_C] /= reader->shape.samples;
    image->described = axes_of(reader);
    double planes = mv_tiff_count_planes(&image->described, &reader->shape);
    if (planes < 1 || planes > MAX_PLANES || !reader->ome.run_count)
        return true;
    mv_tiff_layout *layout = image->layout =
        mv_tiff_layout_create(&reader->shape, (size_t)planes, error);
    if (!layout)
        return false;
    follow_runs(reader, layout);
    if (!keep_whole_steps(reader, layout, error))
        return false;
    if (!layout->count) {
        free(layout);
        image->layout = NULL;
        return true;
    }
    *image = (mv_tiff_image){layout, axes_of(reader), .spans_files = reader->files != NULL};
    qsort(layout->planes, layout->count, sizeof *layout->planes, compare_planes);
    return reader->files || check_own_pages(reader, layout, error);
}

/* Removes from the header the files and entries of an image whose planes were not found, so that
 * the pages can be read as plain slices. */
static bool discard_image(const ome_reader *reader, const mv_read_options *options, size_t files,
                          mv_error *error) {
    mv_header *header = reader->header;
    if (options->has_series && header->entry_count > 1)
        return mv_fail(error, "the planes of series %zu are not where its description says",
                       header->series);
    while (header->payload.file_count > files)
        free(header->payload.files[--header->payload.file_count]);
    while (header->entry_count)
        free(header->entries[--header->entry_count].name);
    return true;
}

static bool list_tiles(const ome_reader *reader, mv_error *error) {
    for (size_t i = 0; i < reader->ome.image_count; i++) {
        mv_block_source *tile =
            mv_add_block_source(&reader->header->block_sources, "", reader->file->path, error);
        if (!tile)
            return false;
        tile->options = (mv_read_options){.has_series = true, .series = i};
    }
    return true;
}

bool mv_tiff_find_ome(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                      mv_header *header, mv_error *error) {
    const char *text = mv_tiff_description(file, 0, error);
    if (!text)
        return false;
    if ((!strstr(text, "<OME") && !strstr(text, ":OME")) ||
        strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0)
        return true;
    ome_reader reader = {.file = file, .header = header};
    size_t files = header->payload.file_count;
    bool ok = parse_text(&reader.ome, text, NULL, error) &&
              (reader.ome.is_whole ||
               mv_header_add_warning(header, error,
                                     "its OME XML is damaged, and is read only up to the fault")) &&
              (!reader.ome.metadata_file || read_metadata_file(&reader, error));
    if (ok && reader.ome.image_count) {
        recognise_own_name(&reader);
        ok = choose_image(&reader, options, error) && find_planes(&reader, image, error) &&
             (image->layout || discard_image(&reader, options, files, error)) &&
             add_displays(&reader, error);
        header->is_microscopy = true;
        set_spacing(&reader.image, header);
        header->stage_position = reader.image.position;
        header->stage_position.is_given &= mv_header_has_unit(header);
        if (ok && image->layout && !options->has_series && !options->is_block &&
            mv_ome_is_mosaic(&reader.ome))
            ok = list_tiles(&reader, error);
    }
    free(reader.files);
    mv_ome_release(&reader.ome);
    return ok;
}
