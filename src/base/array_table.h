/* The arrays in the caller's memory that a scene may name in place of files. Each context has a
 * table of them. It may be changed only while no other thread works in that context. */
#ifndef MV_BASE_ARRAY_TABLE_H
#define MV_BASE_ARRAY_TABLE_H

#include "base/linear.h"
#include "base/voxel.h"

enum { MV_MAX_ARRAY_AXES = 8 };

/* An array of numbers in this machine's byte order, whose axes are listed slowest first. */
typedef struct {
    const uint8_t *values; /* the one whose indices are all 0; not owned */
    mv_type type;
    int axis_count;
    size_t shape[MV_MAX_ARRAY_AXES];
    ptrdiff_t strides[MV_MAX_ARRAY_AXES]; /* in bytes */
    bool is_scan;                         /* it has a `placement` */
    mv_affine placement;                  /* maps a voxel's index to RAS, in millimetres */
    uintptr_t device_values; /* where `values` were copied from, if that is a GPU; or else 0 */
    size_t version; /* set by the table. Results are cached under it, and no two arrays share one */
} mv_named_array;

typedef struct mv_array_table mv_array_table;

mv_array_table *mv_array_table_create(mv_error *error);
void mv_array_table_destroy(mv_array_table *table); /* takes NULL too */

/* Adds an array, or replaces the one of that name. Call this again when its values have changed. */
bool mv_array_table_put(mv_array_table *table, const char *name, const mv_named_array *array,
                        mv_error *error);
void mv_array_table_remove(mv_array_table *table, const char *name);

/* NULL if there is none. The result is valid until the table changes. */
const mv_named_array *mv_array_table_find(const mv_array_table *table, const char *name);

/* The address on a GPU of the packed array whose values start at `values`; or 0. */
uintptr_t mv_array_table_on_device(const mv_array_table *table, const void *values);

/* The bytes that hold all the values, from `*first` on, which counts from `values` and is at most
 * 0. */
size_t mv_array_span(const mv_named_array *array, ptrdiff_t *first);

/* Gives the array the strides of values that follow each other, the last axis fastest. */
void mv_array_pack_strides(mv_named_array *array);
bool mv_array_is_packed(const mv_named_array *array);

#endif
