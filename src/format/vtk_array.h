/* One array of numbers in a VTK file, legacy or XML, whatever kind of data set it belongs to. */
#ifndef MV_FORMAT_VTK_ARRAY_H
#define MV_FORMAT_VTK_ARRAY_H

#include "format/header.h"

typedef enum { MV_VTK_ASCII, MV_VTK_RAW, MV_VTK_BASE64 } mv_vtk_encoding;
typedef enum { MV_VTK_UNCOMPRESSED, MV_VTK_ZLIB, MV_VTK_LZ4, MV_VTK_XZ } mv_vtk_compressor;

/* Where an array's values are, and how they are stored. */
typedef struct {
    mv_type type;
    size_t components; /* values in each tuple */
    bool is_bits;      /* binary data has eight values in a byte; they become uint8 */
    bool is_fractions; /* the text has numbers from 0 to 1, which become uint8 */
    mv_vtk_encoding encoding;
    mv_vtk_compressor compressor;
    bool big_endian;
    size_t count_bytes; /* the width of each count in the header of binary data; 0 if it has no
                           header */
    bool is_appended;   /* other arrays may follow it before `end` */
    size_t start, end;  /* offsets in the file */
} mv_vtk_array;

/* Checks, without decoding them, that the file can hold the array's `count` values. */
bool mv_vtk_array_check(const mv_vtk_array *array, mv_bytes file, size_t count, mv_error *error);

/* Decodes the array's `count` values, of which there is at least one, into aligned memory, in this
 * machine's byte order. */
bool mv_vtk_array_decode(const mv_vtk_array *array, const mv_buffer *file, size_t count,
                         const mv_context *context, uint8_t *out, mv_error *error);

/* The offset of the values in the file if they need no decoding; otherwise 0. */
size_t mv_vtk_array_plain_start(const mv_vtk_array *array);

#endif
