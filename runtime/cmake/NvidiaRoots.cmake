# Where NVIDIA's headers and libraries may be: a toolkit, a conda environment, or the nvidia-*
# wheels beside an installed torch. Set NVIDIA_ROOTS to search other folders first.

file(GLOB _nvidia_wheels LIST_DIRECTORIES true "${TORCH_ROOT}/../nvidia/*")
set(_nvidia_roots ${NVIDIA_ROOTS} ${CUDAToolkit_ROOT} ${_nvidia_wheels})
foreach(_variable CUDA_HOME CUDA_PATH CONDA_PREFIX)
  if(DEFINED ENV{${_variable}})
    list(APPEND _nvidia_roots "$ENV{${_variable}}")
  endif()
endforeach()

set(_nvidia_targets "targets/${CMAKE_SYSTEM_PROCESSOR}-linux" targets/sbsa-linux)

function(nvidia_find_header variable header)
  list(TRANSFORM _nvidia_targets APPEND /include OUTPUT_VARIABLE suffixes)
  find_path(${variable} ${header} HINTS ${ARGN} ${_nvidia_roots} PATHS /usr/local/cuda
    PATH_SUFFIXES include ${suffixes} CMAKE_FIND_ROOT_PATH_BOTH)
endfunction()

# The library that belongs to a folder of headers. Wheels hold only lib<name>.so.<major>.
function(nvidia_find_library variable name include_dir)
  get_filename_component(root "${include_dir}" DIRECTORY)
  file(GLOB versioned RELATIVE "${root}/lib" "${root}/lib/lib${name}.so.*")
  find_library(${variable} NAMES ${name} ${versioned} NAMES_PER_DIR HINTS "${root}"
    PATH_SUFFIXES lib lib64 lib/x64 CMAKE_FIND_ROOT_PATH_BOTH)
endfunction()
