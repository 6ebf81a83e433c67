# What `pip install` delivers beside the Python files: the library, the command and their modules.
# NVRTC and nvJitLink are found in NVIDIA's wheels, which lie beside the package.
set_target_properties(mvrender mvrender_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH
  "$ORIGIN;$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib;$ORIGIN/../nvidia/nvjitlink/lib")
install(TARGETS mvrender mvrender_library DESTINATION mvrender)
install(PROGRAMS src/python/command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME mvrender)

if(TARGET mvrender_dicom)
  install(TARGETS mvrender_dicom DESTINATION mvrender)
  # Some builds of DCMTK have their data dictionary compiled in, and so have no such file.
  file(GLOB dictionaries ${DCMTK_INCLUDE_DIR}/../share/*dcmtk*/dicom.dic)
  list(POP_BACK dictionaries dictionary)
  install(FILES ${dictionary} DESTINATION mvrender)
endif()
if(TARGET mvrender_hdf5)
  install(TARGETS mvrender_hdf5 DESTINATION mvrender)
endif()
