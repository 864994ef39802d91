# Finds cuDNN. Set CUDNN_ROOT to the folder that holds its include/ and lib/ to choose one.
#
# Defines the target CUDNN::cudnn, CUDNN_FOUND, CUDNN_VERSION, CUDNN_INCLUDE_DIR and CUDNN_LIBRARY.

include("${CMAKE_CURRENT_LIST_DIR}/NvidiaRoots.cmake")
include(FindPackageHandleStandardArgs)

nvidia_find_header(CUDNN_INCLUDE_DIR cudnn.h)
if(CUDNN_INCLUDE_DIR)
  nvidia_find_library(CUDNN_LIBRARY cudnn "${CUDNN_INCLUDE_DIR}")
  # cuDNN 8 moved the version out of cudnn.h.
  set(_header "${CUDNN_INCLUDE_DIR}/cudnn_version.h")
  if(NOT EXISTS "${_header}")
    set(_header "${CUDNN_INCLUDE_DIR}/cudnn.h")
  endif()
  file(STRINGS "${_header}" _numbers REGEX "^#define CUDNN_(MAJOR|MINOR|PATCHLEVEL) ")
  string(REGEX MATCHALL "[0-9]+" _numbers "${_numbers}")
  list(JOIN _numbers "." CUDNN_VERSION)
endif()

find_package_handle_standard_args(CUDNN
  REQUIRED_VARS CUDNN_LIBRARY CUDNN_INCLUDE_DIR
  VERSION_VAR CUDNN_VERSION
  REASON_FAILURE_MESSAGE "Set CUDNN_ROOT to the folder that holds cuDNN's include/ and lib/.")

if(CUDNN_FOUND AND NOT TARGET CUDNN::cudnn)
  add_library(CUDNN::cudnn UNKNOWN IMPORTED)
  set_target_properties(CUDNN::cudnn PROPERTIES
    IMPORTED_LOCATION "${CUDNN_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${CUDNN_INCLUDE_DIR}")
endif()
