// load_test open|compute LIBRARY...
// Opens each library in turn, as a JLL does, and with `compute` multiplies two matrices through
// the last. Prints the product, then the path of each library in the process.
#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void* library;

void stop(const char* reason) {
  std::printf("%s\n", reason);
  std::exit(1);
}

void* find(const char* symbol) {
  void* address = dlsym(library, symbol);
  if (address == nullptr) stop(dlerror());
  return address;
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

int print_library(dl_phdr_info* info, size_t, void*) {
  std::printf("loaded %s\n", info->dlpi_name);
  return 0;
}

void compute() {
  const double left[] = {1, 2, 3, 4, 5, 6}, right[] = {7, 8, 9, 10, 11, 12};
  void* product = nullptr;
  call("atg_matmul", &product, matrix(left, 2, 3), matrix(right, 3, 2));
  double values[4];
  call("at_copy_data", product, values, int64_t{4}, 8);
  std::printf("product %g %g %g %g\n", values[0], values[1], values[2], values[3]);

  // An exception has to get from libtorch into the wrapper, and no further.
  if (status_of("atg_matmul", &product, matrix(left, 2, 3), matrix(left, 2, 3)) != 1) {
    stop("a product of mismatched shapes did not fail");
  }
}

}  // namespace

int main(int count, char** arguments) {
  for (int i = 2; i < count; ++i) {
    library = dlopen(arguments[i], RTLD_NOW);
    if (library == nullptr) stop(dlerror());
  }
  if (count > 2 && std::strcmp(arguments[1], "compute") == 0) compute();
  dl_iterate_phdr(print_library, nullptr);
  return 0;
}
