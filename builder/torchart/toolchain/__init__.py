"""The C++ compiler and CMake."""
