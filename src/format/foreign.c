/* Formats that are recognised only to say how to convert them. */
#include <string.h>

#include "base/text.h"
#include "format/format.h"

#define MAGIC(text) text, sizeof(text) - 1
#define BIO_FORMATS "Bio-Formats, which Fiji includes, to OME-TIFF"
#define NIBABEL "nib-convert IN OUT.nii (of the Python package nibabel)"
#define TO_UTF8 "iconv -f UTF-16 -t UTF-8 IN > OUT"
#define SIMPLE_ITK                                                                                 \
    "python3 -c \"import SimpleITK as s; s.WriteImage(s.ReadImage('IN'), 'OUT.nrrd')\""
#define TO_NPY(load)                                                                               \
    "python3 -c \"import numpy, " load                                                             \
    "; numpy.save('OUT.npy', a)\", and give the spacing in a scene"
#define TO_PLY "python3 -c \"import trimesh; trimesh.load('IN', force='mesh').export('OUT.ply')\""
/* Coordinates that fall, as latitudes often do, would mirror the volume. */
#define FROM_NETCDF                                                                                \
    TO_NPY("xarray; a = xarray.open_dataset('IN')['NAME']; a = a.isel({d: a[d].values.argsort() "  \
           "for d in a.indexes})")

static const struct {
    const char *name;
    const char *magic;
    size_t magic_size;
    const char *ending, *command;
} formats[] = {
    /* These are kinds of NetCDF or of HDF5, and only their names tell them apart. */
    {"MINC", .ending = ".mnc", "mnc2nii IN OUT.nii"},
    {"MINC", .ending = ".mnc.gz", "mnc2nii IN OUT.nii"},
    {"NetCDF", MAGIC("CDF\1"), ".nc", FROM_NETCDF},
    {"NetCDF", MAGIC("CDF\2"), ".nc4", FROM_NETCDF},
    {"NetCDF", MAGIC("CDF\5"), NULL, FROM_NETCDF},
    {"MATLAB", MAGIC("MATLAB 5"), NULL, TO_NPY("scipy.io; a = scipy.io.loadmat('IN')['NAME'].T")},
    {"FITS", MAGIC("SIMPLE  ="), NULL, TO_NPY("astropy.io.fits as f; a = f.getdata('IN')")},
    {"an archive of NumPy arrays", .ending = ".npz", "unzip IN"},
    /* Without gzip, this is read. */
    {"VTK in gzip", MAGIC("# vtk DataFile"), ".vti.gz", "gunzip IN"},
    {"GIPL", .ending = ".gipl", SIMPLE_ITK},
    {"AFNI", .ending = ".head", NIBABEL},
    {"AFNI", .ending = ".brik", NIBABEL},
    {"AFNI", .ending = ".brik.gz", NIBABEL},
    {"Philips PAR/REC", .ending = ".par", "parrec2nii IN (of the Python package nibabel)"},
    {"Amira", MAGIC("# AmiraMesh"), NULL, BIO_FORMATS},
    {"Zeiss CZI", MAGIC("ZISRAWFILE"), NULL, BIO_FORMATS},
    {"Leica LIF", .ending = ".lif", BIO_FORMATS},
    {"Nikon ND2", MAGIC("\xda\xce\xbe\x0a"), ".nd2", BIO_FORMATS},
    {"glTF", MAGIC("glTF"), ".gltf", TO_PLY},
    {"an OFF mesh", .ending = ".off", TO_PLY},
    {"JPEG", MAGIC("\xff\xd8\xff"), NULL,
     "mogrify -format png FOLDER/*.jpg (of ImageMagick), and name the folder"},
    {"a header in UTF-16", MAGIC("\xff\xfeN\0"), NULL, TO_UTF8}, /* NRRD, NDims */
    {"a header in UTF-16", MAGIC("\xff\xfeO\0"), NULL, TO_UTF8}, /* ObjectType */
    {"a zip archive", MAGIC("PK\3\4"), NULL, "unzip IN"},
    {"a Git LFS pointer", MAGIC("version https://git-lfs"), NULL, "git lfs pull"},
};

bool mv_check_not_foreign(const mv_file_start *file, mv_error *error) {
    for (size_t i = 0; i < MV_COUNT(formats); i++)
        if ((formats[i].magic &&
             memcmp(file->start, formats[i].magic, formats[i].magic_size) == 0 &&
             file->start_size >= formats[i].magic_size) ||
            (formats[i].ending && mv_ends_with(file->path, formats[i].ending)))
            return mv_fail(error, "this is %s, which mvrender does not read; convert it with: %s",
                           formats[i].name, formats[i].command);
    return true;
}
