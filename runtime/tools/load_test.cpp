// load_test open|compute|cudnn|nvrtc LIBRARY... [+ LIBRARY...]
// Opens each library in turn, as a JLL does, and then uses the last: `compute` multiplies two
// matrices and prints the product, and the other two make a first call that needs all of the set.
// It then opens each library after the +, and prints the operators that this registers.
// At the end it prints the path of each library in the process.
// It uses nothing of the C++ library, so that it brings none into the process.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32)
#include <windows.h>
// After windows.h, which it needs.
#include <psapi.h>
#elif defined(__APPLE__)
#include <dlfcn.h>
#include <mach-o/dyld.h>
#else
#include <dlfcn.h>
#include <link.h>
#endif

namespace {

void* library;

void stop(const char* reason) {
  printf("%s\n", reason);
  exit(1);
}

#if defined(_WIN32)
// Windows' narrow functions know only the machine's own code page, and torchart reads UTF-8.
const char* narrow(const wchar_t* text) {
  static char converted[16384];
  WideCharToMultiByte(CP_UTF8, 0, text, -1, converted, sizeof converted, nullptr, nullptr);
  return converted;
}

void* checked(void* found, const char* name) {
  if (found == nullptr) printf("[WinError %lu] %s\n", GetLastError(), name);
  if (found == nullptr) exit(1);
  return found;
}

void* open_library(const wchar_t* path) {
  const char* name = narrow(path);
  // The library's own folder is searched only if the path has a drive, which Wine's need not.
  static wchar_t full[16384];
  GetFullPathNameW(path, sizeof full / sizeof *full, full, nullptr);
  return checked(LoadLibraryExW(full, nullptr, LOAD_WITH_ALTERED_SEARCH_PATH), name);
}

void* find(const char* symbol) {
  return checked(reinterpret_cast<void*>(GetProcAddress(HMODULE(library), symbol)), symbol);
}
#else
const char* narrow(const char* text) { return text; }

void* checked(void* found) {
  if (found == nullptr) stop(dlerror());
  return found;
}

void* open_library(const char* path) { return checked(dlopen(path, RTLD_NOW)); }

void* find(const char* symbol) { return checked(dlsym(library, symbol)); }
#endif

void print_libraries() {
#if defined(_WIN32)
  HMODULE loaded[1024] = {};
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), loaded, sizeof loaded, &size);
  for (HMODULE each : loaded) {
    wchar_t path[4096];
    if (each && GetModuleFileNameW(each, path, 4096)) printf("loaded %s\n", narrow(path));
  }
#elif defined(__APPLE__)
  for (uint32_t i = 0; i < _dyld_image_count(); ++i) printf("loaded %s\n", _dyld_get_image_name(i));
#else
  const auto print = [](dl_phdr_info* info, size_t, void*) {
    printf("loaded %s\n", info->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(print, nullptr);
#endif
}

template <class... Parameters>
int status_of(const char* symbol, Parameters... arguments) {
  return reinterpret_cast<int (*)(Parameters...)>(find(symbol))(arguments...);
}

template <class... Parameters>
void call(const char* symbol, Parameters... arguments) {
  if (status_of(symbol, arguments...) != 0) stop(*static_cast<const char**>(find("myerr")));
}

void* matrix(const double* values, int64_t rows, int64_t columns) {
  const int64_t sizes[] = {rows, columns};
  const int float64 = 7;
  void* result = nullptr;
  call("at_tensor_of_data", &result, values, sizes, 2, 8, float64);
  return result;
}

void compute() {
  const double left[] = {1, 2, 3, 4, 5, 6}, right[] = {7, 8, 9, 10, 11, 12};
  void* product = nullptr;
  call("atg_matmul", &product, matrix(left, 2, 3), matrix(right, 3, 2));
  double values[4];
  call("at_copy_data", product, values, int64_t{4}, 8);
  printf("product %g %g %g %g\n", values[0], values[1], values[2], values[3]);

  // An exception has to get from libtorch into the wrapper, and no further.
  if (status_of("atg_matmul", &product, matrix(left, 2, 3), matrix(left, 2, 3)) != 1) {
    stop("a product of mismatched shapes did not fail");
  }
}

char* operator_names() {
  char* names = nullptr;
  call("torchart_operator_names", &names);
  return names;
}

// Both lists are sorted, and `after` has all of `before`.
void print_new_operators(const char* before, const char* after) {
  printf("registers");
  while (*after != 0) {
    const size_t length = strcspn(after, " ");
    if (strcspn(before, " ") == length && strncmp(before, after, length) == 0) {
      before += length + (before[length] == ' ');
    } else {
      printf(" %.*s", static_cast<int>(length), after);
    }
    after += length + (after[length] == ' ');
  }
  printf("\n");
}

// Without its parts this aborts. With them and no GPU it returns an error, which is no fault.
void start_cudnn() {
  void* handle = nullptr;
  status_of("cudnnCreate", &handle);
}

void compile_a_kernel() {
  void* program = nullptr;
  const char* source = "__global__ void kernel() {}";
  int status = status_of("nvrtcCreateProgram", &program, source, "kernel.cu", 0, nullptr, nullptr);
  if (status == 0) status = status_of("nvrtcCompileProgram", program, 0, nullptr);
  if (status == 0) return;
  printf("nvrtcCompileProgram gave the error %d\n", status);
  exit(1);
}

}  // namespace

#if defined(_WIN32)
int wmain(int count, wchar_t** arguments) {
#else
int main(int count, char** arguments) {
#endif
  int next = 2;
  for (; next < count && strcmp(narrow(arguments[next]), "+") != 0; ++next) {
    library = open_library(arguments[next]);
  }
  while (++next < count) {
    const char* before = operator_names();
    printf("opening %s\n", narrow(arguments[next]));
    fflush(stdout);
    open_library(arguments[next]);
    print_new_operators(before, operator_names());
  }
  const char* mode = count > 2 ? narrow(arguments[1]) : "open";
  if (strcmp(mode, "compute") == 0) compute();
  if (strcmp(mode, "cudnn") == 0) start_cudnn();
  if (strcmp(mode, "nvrtc") == 0) compile_a_kernel();
  print_libraries();
  return 0;
}
