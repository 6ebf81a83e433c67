/* VTK's XML files that list images as the blocks of one volume: .pvti, .vthb and .vtm. */
#include <stdio.h>

#include "base/text.h"
#include "base/xml.h"
#include "format/format.h"
#include "format/vtk_xml.h"

static const char *const kinds[] = {"PImageData", "vtkOverlappingAMR", "vtkNonOverlappingAMR",
                                    "vtkHierarchicalBoxDataSet", "vtkMultiBlockDataSet"};

static bool recognises(const mv_file_start *file) {
    const char *root = file->is_gzip ? NULL : strstr((const char *)file->start, "<VTKFile");
    const char *end = root ? strchr(root, '>') : NULL;
    for (size_t i = 0; end && i < MV_COUNT(kinds); i++)
        if (memmem(root, (size_t)(end - root), kinds[i], strlen(kinds[i])))
            return true;
    return false;
}

typedef struct {
    const char *path;
    mv_header *header;
} list_reader;

/* A process that had no cells leaves a piece without a file, or with an empty extent. */
static bool read_element(void *user, const char *name, const char **attributes, int depth,
                         mv_bytes text, mv_error *error) {
    (void)depth, (void)text;
    const list_reader *reader = user;
    const char *file = strcmp(name, "Piece") == 0     ? mv_xml_attribute(attributes, "Source")
                       : strcmp(name, "DataSet") == 0 ? mv_xml_attribute(attributes, "file")
                                                      : NULL;
    double extent[6] = {0};
    if (!mv_vtk_xml_numbers(attributes, "Extent", 6, extent, error))
        return false;
    return !file || !*file || extent[1] < extent[0] || extent[3] < extent[2] ||
           extent[5] < extent[4] ||
           mv_add_block_source(&reader->header->block_sources, reader->path, file, error);
}

static bool read_header(const mv_file_start *file, mv_header *header, mv_error *error) {
    return mv_xml_visit_tags(file->whole, MV_VTK_APPENDED_DATA, read_element,
                             &(list_reader){file->path, header}, error) &&
           (header->block_sources.count || mv_fail(error, "it lists no pieces or blocks"));
}

const mv_format_reader mv_vtk_blocks_reader = {"VTK XML", recognises, read_header,
                                               .names_arrays = true};
