/* Declarations shared by the source files of the TIFF reader. A page is a TIFF directory (IFD) with
 * its pixels. An image is the pages that belong together, from one file or several. tiff_file.c
 * walks the directories, tiff_pixels.c decodes a page, tiff_stack.c and tiff_ome.c find the images,
 * tiff_folder.c joins a folder's slices, and tiff_load.c reads the voxels. */
#ifndef MV_FORMAT_TIFF_H
#define MV_FORMAT_TIFF_H

#include <tiffio.h>

#include "format/format.h"

/* What all pages of an image have in common. */
typedef struct {
    uint32_t width, height;
    uint16_t samples, bits, sample_format;
    uint16_t is_planar; /* each sample has a plane of its own */
} mv_tiff_shape;

typedef struct {
    uint64_t offset; /* of the page's directory, in bytes */
    /* The offset of its pixels if they are contiguous and uncompressed; else 0. */
    uint64_t plain_start;
    mv_tiff_shape shape;
    bool is_reduced;  /* marked as a thumbnail or a mask */
    bool is_readable; /* if false, mv_tiff_check_page gives the reason */
} mv_tiff_page;

typedef struct {
    TIFF *tiff;
    mv_file_guard *guard;
    /* libtiff's TIFFOpenOptions, kept here so that they are freed even after a longjmp out of the
     * library. */
    void *open_options;
    const char *path;
    size_t size; /* of the file, in bytes */
    mv_tiff_page *pages;
    size_t page_count, page_capacity;
} mv_tiff_file;

/* With `lists_pages`, this also walks the directories to fill `pages`. Close the file even if this
 * fails. */
bool mv_tiff_open(mv_file_guard *guard, mv_tiff_file *file, const char *path, bool lists_pages,
                  mv_error *error);
void mv_tiff_close(mv_tiff_file *file);

/* Makes the directory at `offset` libtiff's current one. */
bool mv_tiff_set_directory(mv_tiff_file *file, uint64_t offset, mv_error *error);

/* Makes a page current, and returns its ImageDescription, or "" if it has none. The text is valid
 * until the current directory changes. Returns NULL on an error. */
const char *mv_tiff_description(mv_tiff_file *file, size_t page, mv_error *error);

/* The values of a tag of the current page that libtiff does not know. If the page has no such tag
 * of this type, the result is NULL and *count is 0. */
const void *mv_tiff_private_tag(TIFF *tiff, uint32_t tag, TIFFDataType type, uint32_t *count);

/* Fails unless the page is there, has this shape and can be decoded. */
bool mv_tiff_check_page(mv_tiff_file *file, size_t page, const mv_tiff_shape *shape,
                        mv_error *error);

/* Fails with the error that libtiff reported during this thread's last call to it. */
bool mv_tiff_fail(mv_error *error);

/* These three describe the voxels after decoding, which widens packed bits and float16. */
bool mv_tiff_type(const mv_tiff_shape *shape, mv_type *type, mv_error *error);
size_t mv_tiff_sample_bytes(const mv_tiff_shape *shape);
size_t mv_tiff_page_bytes(const mv_tiff_shape *shape);

size_t mv_tiff_stored_bytes(const mv_tiff_shape *shape); /* in the file, for whole-byte samples */
bool mv_tiff_is_widened(const mv_tiff_shape *shape); /* the samples are packed bits or float16 */

static inline bool mv_tiff_is_alike(const mv_tiff_shape *a, const mv_tiff_shape *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* Whether the page can be a thumbnail among pages of this shape. */
static inline bool mv_tiff_is_thumbnail(const mv_tiff_page *page, const mv_tiff_shape *shape) {
    return page->is_reduced ||
           (page->shape.width < shape->width && page->shape.height < shape->height);
}

/* Decodes the page whose directory is at `offset`, which must have this shape. */
bool mv_tiff_read_page(mv_tiff_file *file, uint64_t offset, const mv_tiff_shape *shape,
                       uint8_t *out, mv_error *error);

/* Reads `count` uncompressed planes that lie one after another, starting at the page's
 * `plain_start`. */
bool mv_tiff_read_run(const mv_tiff_file *file, const mv_tiff_page *page, size_t count,
                      uint8_t *out, mv_error *error);

/* An image's axes, fastest first. Each is X, Y, Z, C or T. */
typedef struct {
    char letters[MV_MAX_AXES + 1];
    double sizes[MV_MAX_AXES];
} mv_tiff_axes;

/* Where a plane of an image is. */
typedef struct {
    size_t file;     /* an index into the payload's files, if it has any */
    size_t page;     /* the page's index in that file */
    size_t place;    /* the plane's index in the image */
    uint64_t offset; /* of the page's directory; set only if the image has one file */
} mv_tiff_plane;

/* What the TIFF reader keeps in mv_payload's `layout`. */
typedef struct {
    mv_tiff_shape shape;
    size_t run; /* planes per page; above 1 if only the first plane has a directory */
    /* Unless this is 0, each file must have this many pages besides thumbnails, and a plane's
     * `page` counts only those. */
    size_t pages_per_file;
    size_t count;
    mv_tiff_plane planes[]; /* in the order of their files */
} mv_tiff_layout;

typedef struct {
    mv_tiff_layout *layout; /* the caller frees it; NULL if no image was found */
    mv_tiff_axes axes;
    /* The axes that the description states, if they do not fit the file's pages. Otherwise it has
     * no letters. */
    mv_tiff_axes described;
    bool must_be_whole; /* missing pages mean a truncated file, unless it is one of a folder's */
    bool spans_files;   /* the description names other files, which were added to the payload */
} mv_tiff_image;

/* Allocates a layout for `count` planes. The caller frees it. */
mv_tiff_layout *mv_tiff_layout_create(const mv_tiff_shape *shape, size_t count, mv_error *error);

/* The axes of a single page: X, Y, and C if a pixel has several samples. */
mv_tiff_axes mv_tiff_page_axes(const mv_tiff_shape *shape);
/* Appends a slower axis. An axis of size 1 is left out, unless it is X or Y. */
void mv_tiff_append_axis(mv_tiff_axes *axes, char letter, double size);

/* How many pages of this shape the axes account for; 0 if the axes are invalid. */
double mv_tiff_count_planes(const mv_tiff_axes *axes, const mv_tiff_shape *shape);

/* Appends an image with these axes to the header's entries. */
bool mv_tiff_add_entry(mv_header *header, const mv_tiff_axes *axes, const char *name,
                       mv_error *error);

/* Sets the spacing along x, y or z. `mm` is the spacing's unit in millimetres, or 0 if unknown. */
void mv_tiff_place_axis(mv_header *header, int axis, double spacing, double mm);

/* Each of these finds the image that the options ask for, and gives the header its entries, its
 * spacing and the scale of its values. mv_tiff_find_stack works for any file. mv_tiff_find_ome
 * needs OME's XML, and may fill in only `described`, or nothing. mv_tiff_find_image tries OME
 * first. */
bool mv_tiff_find_stack(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error);
bool mv_tiff_find_ome(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                      mv_header *header, mv_error *error);
bool mv_tiff_find_image(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error);

/* Parses `text`, ImageJ's description of the current page. Appends its axes, and gives the header
 * its spacing, the scale of its values and its displays. */
bool mv_tiff_read_imagej(const mv_tiff_file *file, const char *text, mv_tiff_axes *axes,
                         mv_header *header, mv_error *error);

/* Adds a display for each channel, from the binary tags that ImageJ has put on the current page.
 * `range` is the description's, in stored values. With `is_colored`, a channel without a colour
 * table gets ImageJ's default colour. */
bool mv_tiff_read_imagej_displays(TIFF *tiff, double channels, const double range[2],
                                  bool is_colored, mv_header *header, mv_error *error);

/* Gives the header the image's type and axes, and moves the image's layout into the payload. */
bool mv_tiff_fill_header(mv_tiff_file *file, mv_tiff_image *image, mv_header *header,
                         mv_error *error);

/* These two are the TIFF reader's `read_folder` and `load`. */
bool mv_tiff_folder_header(const mv_file_start *folder, mv_header *header, mv_error *error);
bool mv_tiff_load(const mv_header *header, const char *path, const mv_context *context,
                  mv_voxels *voxels, mv_error *error);

#endif
