/* What the files of the TIFF reader share. A page is a directory with its pixels; an image is the
 * pages that belong together, from one file or several. tiff_file.c walks the directories,
 * tiff_pixels.c decodes a page, tiff_stack.c and tiff_ome.c find the images, tiff_folder.c joins
 * slices, and tiff_load.c reads the voxels. */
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
    uint64_t offset;      /* of its directory */
    uint64_t plain_start; /* of its pixels, if they are in one piece and need no decoding; else 0 */
    mv_tiff_shape shape;
    bool is_reduced; /* marked as a thumbnail or a mask */
    bool is_sound;   /* else mv_tiff_check_page says why not */
} mv_tiff_page;

typedef struct {
    TIFF *tiff;
    mv_file_guard *guard;
    void *open_options; /* libtiff's; kept here, so that they are freed even if opening is abandoned
                         */
    const char *path;
    size_t size;
    mv_tiff_page *pages;
    size_t page_count, page_capacity;
} mv_tiff_file;

/* With `lists_pages`, also walks the directories. Close the file whether or not this worked. */
bool mv_tiff_open(mv_file_guard *guard, mv_tiff_file *file, const char *path, bool lists_pages,
                  mv_error *error);
void mv_tiff_close(mv_tiff_file *file);

/* Makes the directory at `offset` libtiff's current one. */
bool mv_tiff_turn_to(mv_tiff_file *file, uint64_t offset, mv_error *error);

/* Turns to a page, and gives its description, which lasts until the next turn; or NULL. */
const char *mv_tiff_description(mv_tiff_file *file, size_t page, mv_error *error);

/* Fails unless the page is there, has this shape and can be decoded. */
bool mv_tiff_check_page(mv_tiff_file *file, size_t page, const mv_tiff_shape *shape,
                        mv_error *error);

/* Fails with what libtiff has last complained of in this thread. */
bool mv_tiff_fail(mv_error *error);

/* These three are of the voxels as read: packed bits and float16 are widened. */
bool mv_tiff_type(const mv_tiff_shape *shape, mv_type *type, mv_error *error);
size_t mv_tiff_sample_bytes(const mv_tiff_shape *shape);
size_t mv_tiff_page_bytes(const mv_tiff_shape *shape);

size_t mv_tiff_stored_bytes(const mv_tiff_shape *shape); /* of a page of whole bytes */
bool mv_tiff_is_widened(const mv_tiff_shape *shape);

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

/* Reads `count` planes that lie one after the other from a plain page's pixels on. */
bool mv_tiff_read_run(const mv_tiff_file *file, const mv_tiff_page *page, size_t count,
                      uint8_t *out, mv_error *error);

/* An image's axes, fastest first. Each is X, Y, Z, C or T. */
typedef struct {
    char letters[MV_MAX_AXES + 1];
    double sizes[MV_MAX_AXES];
} mv_tiff_axes;

/* Where a plane of an image is. */
typedef struct {
    size_t file; /* among the payload's, if it has any */
    size_t page;
    size_t place;    /* in the image */
    uint64_t offset; /* of its directory, if there is only one file */
} mv_tiff_plane;

/* The payload's layout. */
typedef struct {
    mv_tiff_shape shape;
    size_t run; /* planes behind each page; more than 1 where only the first has a directory */
    /* Unless this is 0, each file has that many pages of the shape, and only those are counted. */
    size_t pages_a_file;
    size_t count;
    mv_tiff_plane planes[]; /* in the order of their files */
} mv_tiff_layout;

typedef struct {
    mv_tiff_layout *layout; /* for free(); NULL if no image was found */
    mv_tiff_axes axes;
    /* What the description tells of, if that is more planes than the file has; else no letters. */
    mv_tiff_axes described;
    bool must_be_whole; /* so that such a file is cut short, unless it is one of a folder's */
    bool spans_files;   /* its description names other files, which have joined the payload's */
} mv_tiff_image;

mv_tiff_layout *mv_tiff_layout_create(const mv_tiff_shape *shape, size_t count, mv_error *error);

/* The axes of one page, and a further one. */
mv_tiff_axes mv_tiff_page_axes(const mv_tiff_shape *shape);
void mv_tiff_append_axis(mv_tiff_axes *axes, char letter, double size);

/* How many pages of this shape the axes account for; 0 if they make no sense. */
double mv_tiff_count_planes(const mv_tiff_axes *axes, const mv_tiff_shape *shape);

/* Lists an image in the header. */
bool mv_tiff_add_entry(mv_header *header, const mv_tiff_axes *axes, const char *name,
                       mv_error *error);

/* Sets the spacing along x, y or z. `mm` is its unit, or 0. */
void mv_tiff_place_axis(mv_header *header, int axis, double spacing, double mm);

/* Each finds the image that the options ask for, and gives the header its entries, its spacing and
 * the scale of its values. The first is for any file, and the second for one with OME's XML, where
 * it may find only what is `described`. */
bool mv_tiff_find_stack(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error);
bool mv_tiff_find_ome(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                      mv_header *header, mv_error *error);
bool mv_tiff_find_image(mv_tiff_file *file, const mv_read_options *options, mv_tiff_image *image,
                        mv_header *header, mv_error *error);

/* Appends the axes of ImageJ's description, which is of the current page, and reads its scales. */
bool mv_tiff_read_imagej(const mv_tiff_file *file, const char *text, mv_tiff_axes *axes,
                         mv_header *header, mv_error *error);

/* Gives the header the image's type and axes, and its layout to keep. */
bool mv_tiff_adopt(mv_tiff_file *file, mv_tiff_image *image, mv_header *header, mv_error *error);

/* The header of a folder of slices, for mv_format_reader's `read_folder`. */
bool mv_tiff_folder_header(const char *folder, const mv_read_options *options, mv_header *header,
                           char **other, mv_error *error);

bool mv_tiff_load(const mv_header *header, const char *path, const mv_context *context,
                  mv_voxels *voxels, mv_error *error);

#endif
