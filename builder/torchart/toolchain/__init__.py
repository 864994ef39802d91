"""The C++ compiler, CMake and strip."""
