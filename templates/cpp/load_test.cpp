// Opens a wrapper as Julia would and multiplies two matrices with it. Prints the product, then
// the path of each library in the process.
#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

void* library;

void* find(const char* symbol) {
  void* address = dlsym(library, symbol);
  if (address == nullptr) {
    std::printf("%s\n", dlerror());
    std::exit(1);
  }
  return address;
}

template <class... Parameters>
int status_of(const char* symbol, Parameters... arguments) {
  return reinterpret_cast<int (*)(Parameters...)>(find(symbol))(arguments...);
}

template <class... Parameters>
void call(const char* symbol, Parameters... arguments) {
  if (status_of(symbol, arguments...) != 0) {
    std::printf("%s\n", *static_cast<const char**>(find("myerr")));
    std::exit(1);
  }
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

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  library = dlopen(arguments[1], RTLD_NOW);
  if (library == nullptr) {
    std::printf("%s\n", dlerror());
    return 1;
  }
  const double left[] = {1, 2, 3, 4, 5, 6}, right[] = {7, 8, 9, 10, 11, 12};
  void* product = nullptr;
  call("atg_matmul", &product, matrix(left, 2, 3), matrix(right, 3, 2));
  double values[4];
  call("at_copy_data", product, values, int64_t{4}, 8);
  std::printf("product %g %g %g %g\n", values[0], values[1], values[2], values[3]);

  // An exception has to get from libtorch into the wrapper, and no further.
  if (status_of("atg_matmul", &product, matrix(left, 2, 3), matrix(left, 2, 3)) != 1) {
    std::printf("a product of mismatched shapes did not fail\n");
    return 1;
  }
  dl_iterate_phdr(print_library, nullptr);
  return 0;
}
