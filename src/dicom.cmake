# The DICOM module (format/dicom_module.h). It is built if DCMTK, OpenJPEG and a C++ compiler are found.
set(dicom_needs DCMTK_INCLUDE_DIR OPENJPEG_INCLUDE_DIR)
set(dicom_libraries "")
find_path(DCMTK_INCLUDE_DIR dcmtk/dcmjpls/djdecode.h)
find_path(OPENJPEG_INCLUDE_DIR openjpeg.h PATH_SUFFIXES openjpeg-2.5 openjpeg-2.4 openjpeg-2.3)
foreach(name dcmjpeg dcmjpls dcmdata oflog ofstd openjp2)
  find_library(${name}_LIBRARY ${name})
  list(APPEND dicom_needs ${name}_LIBRARY)
  list(APPEND dicom_libraries ${${name}_LIBRARY})
endforeach()

# A cross build must name its C++ compiler, since the search would find this machine's.
if(MVRENDER_DICOM AND NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(CXX)
endif()
foreach(need MVRENDER_DICOM CMAKE_CXX_COMPILER ${dicom_needs})
  if(NOT ${need})
    message(STATUS "DICOM: not built; it needs MVRENDER_DICOM=ON, g++, libdcmtk-dev and libopenjp2-7-dev")
    return()
  endif()
endforeach()

message(STATUS "DICOM: built as a module")
enable_language(CXX)
add_library(mvrender_dicom MODULE src/format/dicom_module.cpp)
set_target_properties(mvrender_dicom PROPERTIES PREFIX "" OUTPUT_NAME mvrender-dicom CXX_STANDARD 17
                      CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(mvrender_dicom PRIVATE src)
target_include_directories(mvrender_dicom SYSTEM PRIVATE ${DCMTK_INCLUDE_DIR} ${OPENJPEG_INCLUDE_DIR})
target_link_libraries(mvrender_dicom PRIVATE ${dicom_libraries} Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(mvrender mvrender_dicom)

# AddressSanitizer can pass an exception on only if the C++ library is loaded when the program starts.
if(MVRENDER_SANITIZE)
  target_link_options(mvrender PRIVATE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
endif()
