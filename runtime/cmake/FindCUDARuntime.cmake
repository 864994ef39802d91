# Finds CUDA's runtime library and headers. Unlike FindCUDAToolkit it needs no nvcc.
#
# Defines the target CUDARuntime::cudart, CUDARuntime_FOUND, CUDARuntime_VERSION and
# CUDARuntime_INCLUDE_DIRS.

include("${CMAKE_CURRENT_LIST_DIR}/NvidiaRoots.cmake")
include(FindPackageHandleStandardArgs)

nvidia_find_header(CUDARuntime_INCLUDE_DIR cuda_runtime_api.h)
if(CUDARuntime_INCLUDE_DIR)
  # NVIDIA's wheels keep crt/ in a package of its own.
  nvidia_find_header(CUDARuntime_CRT_INCLUDE_DIR crt/host_config.h "${CUDARuntime_INCLUDE_DIR}")
  nvidia_find_library(CUDARuntime_LIBRARY cudart "${CUDARuntime_INCLUDE_DIR}")
  file(STRINGS "${CUDARuntime_INCLUDE_DIR}/cuda_runtime_api.h" _line REGEX "^#define CUDART_VERSION ")
  if(_line MATCHES "([0-9]+)")
    math(EXPR _major "${CMAKE_MATCH_1} / 1000")
    math(EXPR _minor "${CMAKE_MATCH_1} % 1000 / 10")
    set(CUDARuntime_VERSION "${_major}.${_minor}")
  endif()
endif()

find_package_handle_standard_args(CUDARuntime
  REQUIRED_VARS CUDARuntime_LIBRARY CUDARuntime_INCLUDE_DIR CUDARuntime_CRT_INCLUDE_DIR
  VERSION_VAR CUDARuntime_VERSION
  REASON_FAILURE_MESSAGE "Set NVIDIA_ROOTS to a CUDA toolkit or to the folders of NVIDIA's wheels.")

if(CUDARuntime_FOUND AND NOT TARGET CUDARuntime::cudart)
  set(CUDARuntime_INCLUDE_DIRS "${CUDARuntime_INCLUDE_DIR}" "${CUDARuntime_CRT_INCLUDE_DIR}")
  # NVIDIA's wheels may each have a folder of headers, and libtorch's headers use several.
  foreach(_root IN LISTS NVIDIA_ROOTS _nvidia_wheels)
    if(IS_DIRECTORY "${_root}/include")
      list(APPEND CUDARuntime_INCLUDE_DIRS "${_root}/include")
    endif()
  endforeach()
  add_library(CUDARuntime::cudart UNKNOWN IMPORTED)
  set_target_properties(CUDARuntime::cudart PROPERTIES
    IMPORTED_LOCATION "${CUDARuntime_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${CUDARuntime_INCLUDE_DIRS}")
endif()
