/* The interface of the DICOM module, a shared library on DCMTK and OpenJPEG that is loaded when a
 * DICOM file is met. It parses elements and decodes frames, and knows none of our rules. It opens
 * no files of the user's. Threads may call it at once, each with data sets of its own. */
#ifndef MV_FORMAT_DICOM_MODULE_H
#define MV_FORMAT_DICOM_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mv_dicom_item mv_dicom_item; /* a data set, or an item of a sequence */

typedef enum { MV_DICOM_OK, MV_DICOM_DAMAGED, MV_DICOM_NO_MEMORY } mv_dicom_status;

typedef struct {
    const uint8_t *bytes; /* numbers are little-endian */
    size_t size;
    const char *vr; /* the value representation, such as "US" */
} mv_dicom_value;

typedef enum {
    MV_DICOM_JPEG,
    MV_DICOM_JPEG_LOSSLESS,
    MV_DICOM_JPEG_LS,
    MV_DICOM_JPEG_2000
} mv_dicom_codec;

/* One compressed frame, and the size that it must have. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    mv_dicom_codec codec;
    size_t columns, rows, samples, sample_bytes;
} mv_dicom_stream;

typedef struct {
    /* Parses a data set up to its pixels. *end gets the offset of the element at which parsing
     * stopped, or else `size`. *root holds what was read even after a failure, and may be NULL. The
     * bytes must stay valid until it is released. */
    mv_dicom_status (*parse)(const uint8_t *bytes, size_t size, bool is_explicit, bool big_endian,
                             mv_dicom_item **root, size_t *end);
    void (*release)(mv_dicom_item *root);
    /* The value is empty if the item lacks the element. It lasts as long as the data set. */
    mv_dicom_value (*value)(mv_dicom_item *item, uint32_t tag);
    /* The item after `previous` in a sequence, or the first if that is NULL. NULL at the end. */
    mv_dicom_item *(*next_item)(mv_dicom_item *item, uint32_t tag, mv_dicom_item *previous);
    bool (*is_image_class)(const char *sop_class_uid);
    /* Writes interleaved samples in this machine's byte order. Only JPEG 2000's own colour
     * transform is undone. */
    mv_dicom_status (*decode)(const mv_dicom_stream *stream, void *samples);
    bool decodes_htj2k;
} mv_dicom_module;

/* The module exports one function of this type, named mv_dicom_start. It returns NULL if DCMTK
 * cannot load its data dictionary. */
typedef const mv_dicom_module *mv_dicom_start_fn(void);

#endif
