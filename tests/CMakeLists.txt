# The tests drive the built program from Python; tests/requirements.txt lists what they need.
find_program(MVRENDER_PYTHON python3 DOC "A Python with the tests' packages")

set(environment "MVRENDER='$<TARGET_FILE:mvrender>'" PYTHONDONTWRITEBYTECODE=1
    OPENBLAS_NUM_THREADS=1) # whose idle threads spin
if(MVRENDER_SANITIZE)
  list(APPEND environment MVRENDER_SANITIZED=1)
endif()

function(add_pytest name file marks)
  add_test(NAME ${name} COMMAND ${MVRENDER_PYTHON} -m pytest -q ${file} -m "${marks}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 ${ARGN})
endfunction()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_pytest(${name} ${file} "not gpu")
endforeach()
add_pytest(test_on_gpu ${CMAKE_CURRENT_SOURCE_DIR} gpu LABELS gpu)

if(MVRENDER_HAS_CUDA)
  foreach(name fake_driver fake_driver_without_references)
    add_library(${name} MODULE fake_driver.c)
    target_include_directories(${name} SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
    target_compile_options(${name} PRIVATE -Wno-unused-parameter)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endforeach()
  target_compile_definitions(fake_driver_without_references PRIVATE WITHOUT_REFERENCES)
endif()

if(MVRENDER_FUZZ)
  # With a section each, a target links only the functions that it reaches, and so no kernel.
  target_compile_options(mvrender_parts PRIVATE -fsanitize=fuzzer-no-link -ffunction-sections -fdata-sections)
  target_link_options(mvrender_parts INTERFACE LINKER:--gc-sections)
  add_subdirectory(fuzz)
endif()
