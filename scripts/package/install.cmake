# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(shared ${CMAKE_INSTALL_DATADIR}/mvrender)

set_target_properties(mvrender PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mvrender)
if(TARGET mvrender_dicom)
  # The program looks for it in ../libexec/mvrender. Under lib, CPack would add needless calls of ldconfig.
  install(TARGETS mvrender_dicom DESTINATION libexec/mvrender)
endif()
install(FILES ${here}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME mvrender)
install(FILES docs/scene.schema.json DESTINATION ${shared})

# The two scenes that are left out draw files of another package.
install(DIRECTORY scenes data DESTINATION ${shared} REGEX "/(atlas|head)\\.json$" EXCLUDE)

install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING REGEX "\\.(md|txt)$"
        REGEX "/gallery(\\.md)?$" EXCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# Debian's policy asks for a compressed changelog of this name.
file(ARCHIVE_CREATE OUTPUT ${PROJECT_BINARY_DIR}/changelog.gz PATHS ${PROJECT_SOURCE_DIR}/docs/changelog.md
     FORMAT raw COMPRESSION GZip)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/changelog.md)
install(FILES ${PROJECT_BINARY_DIR}/changelog.gz DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Debian's zsh looks in site-functions only under /usr/local.
foreach(folder site-functions vendor-completions)
  install(FILES ${here}/completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _mvrender)
endforeach()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man page: it is made from --help, which takes CMAKE_CROSSCOMPILING_EMULATOR")
else()
  add_custom_command(
    OUTPUT mvrender.1.gz BYPRODUCTS help.txt mvrender.1
    COMMAND mvrender --help > help.txt
    COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -P ${here}/manual.cmake
    DEPENDS mvrender ${here}/manual.cmake ${here}/mvrender.1.in
    VERBATIM)
  add_custom_target(manual ALL DEPENDS mvrender.1.gz)
  install(FILES ${PROJECT_BINARY_DIR}/mvrender.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

include(${here}/library.cmake)

# The packages hold the command, and leave out the component `library`.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};mvrender;Unspecified;/")
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME mvrender-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The mvrender authors <maintainers@mvrender.invalid>" CACHE STRING
    "The maintainer of the .deb; Debian wants an address, and this one reaches nobody")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ray-caster of overlapping volumes into PNG pictures")
set(CPACK_PACKAGE_DESCRIPTION "mvrender draws CT, MR, PET, masks, microscopy and simulations from DICOM,
NRRD, NIfTI, MetaImage, TIFF, MGH, MRC, NumPy, Zarr, HDF5, VTK, PNG and raw
files. It draws on an NVIDIA GPU, or draws the same picture on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(JOIN recommended_packages ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
include(CPack)
