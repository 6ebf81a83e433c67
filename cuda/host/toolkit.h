/* NVRTC and nvJitLink, loaded at run time from CUDA 12 or 13, whichever version the program was
 * built with. */
#ifndef MV_HOST_TOOLKIT_H
#define MV_HOST_TOOLKIT_H

#include <nvJitLink.h>
#include <nvrtc.h>

#include "base/library.h"

#define MV_NVRTC_FUNCTIONS(ROW)                                                                    \
    ROW(nvrtcVersion)                                                                              \
    ROW(nvrtcGetErrorString)                                                                       \
    ROW(nvrtcGetNumSupportedArchs)                                                                 \
    ROW(nvrtcGetSupportedArchs)                                                                    \
    ROW(nvrtcCreateProgram)                                                                        \
    ROW(nvrtcDestroyProgram)                                                                       \
    ROW(nvrtcCompileProgram)                                                                       \
    ROW(nvrtcGetProgramLogSize)                                                                    \
    ROW(nvrtcGetProgramLog)                                                                        \
    ROW(nvrtcGetPTXSize)                                                                           \
    ROW(nvrtcGetPTX)

#define MV_LINKER_FUNCTIONS(ROW)                                                                   \
    ROW(nvJitLinkCreate)                                                                           \
    ROW(nvJitLinkDestroy)                                                                          \
    ROW(nvJitLinkAddData)                                                                          \
    ROW(nvJitLinkComplete)                                                                         \
    ROW(nvJitLinkGetErrorLogSize)                                                                  \
    ROW(nvJitLinkGetErrorLog)                                                                      \
    ROW(nvJitLinkGetLinkedCubinSize)                                                               \
    ROW(nvJitLinkGetLinkedCubin)

/* The GPU and the driver to compile for. Zeros stand for the oldest GPU that NVRTC knows, and for
 * any driver. */
typedef struct {
    int architecture;   /* 90 for compute capability 9.0 */
    int driver_version; /* 12040 is CUDA 12.4 */
} mv_target;

typedef struct {
    MV_NVRTC_FUNCTIONS(MV_FUNCTION_POINTER)
    MV_LINKER_FUNCTIONS(MV_FUNCTION_POINTER)
    int version;      /* NVRTC's; 12040 is CUDA 12.4 */
    int architecture; /* the newest that NVRTC knows and the GPU runs */
    /* Why the driver has to assemble the PTX itself; NULL if nvJitLink is loaded to do so. */
    const char *why_not_linked;
} mv_toolkit;

/* The folders in which the libraries are sought, as mv_library_open takes them. */
const char *mv_toolkit_folders(void);

/* Loads the CUDA release that suits the target best. If there is none, the error says what to
 * install. A toolkit needs no closing. */
bool mv_toolkit_open(mv_toolkit *toolkit, mv_target target, mv_error *error);

#endif
