// Replacing a file only once its successor is whole.
#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
// From windows.h, whose macros would break the other sources.
extern "C" __declspec(dllimport) int __stdcall MoveFileExA(const char*, const char*, unsigned long);
#else
#include <unistd.h>
#endif
#if defined(__linux__)
#include <sys/syscall.h>
#endif

#include "files.h"

using namespace torchart;

namespace {

// libtorch reports a failed write from a destructor, which ends the process. So it never sees one.
struct UnfailingBuffer : std::streambuf {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{nullptr, std::fclose};
  int error = 0;

  void note(bool has_worked) {
    if (!has_worked && error == 0) error = errno == 0 ? EIO : errno;
  }

  std::streamsize xsputn(const char* bytes, std::streamsize size) override {
    if (bytes != nullptr && error == 0) note(std::fwrite(bytes, 1, size, file.get()) == size_t(size));
    return size;
  }
};

#if defined(_WIN32)
std::string real_path(const std::string& path) { return path; }
bool status_of(const std::string& path, struct stat& status) { return stat(path.c_str(), &status) == 0; }
bool may_write(const std::string& path) { return _access(path.c_str(), 2) == 0; }
bool settle(std::FILE* file, const struct stat*) { return _commit(_fileno(file)) == 0; }
bool move_over(const std::string& from, const std::string& to) { return MoveFileExA(from.c_str(), to.c_str(), 1); }
int process_id() { return _getpid(); }
#else
std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

bool status_of(const std::string& path, struct stat& status) {
#if defined(SYS_newfstatat)
  // The function stat would need glibc 2.33.
  return syscall(SYS_newfstatat, AT_FDCWD, path.c_str(), &status, 0) == 0;
#else
  return stat(path.c_str(), &status) == 0;
#endif
}

bool may_write(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

bool settle(std::FILE* file, const struct stat* earlier) {
  // Some file systems have no permissions to keep.
  if (earlier != nullptr) fchmod(fileno(file), earlier->st_mode & 07777);
  return fsync(fileno(file)) == 0;
}

bool move_over(const std::string& from, const std::string& to) { return std::rename(from.c_str(), to.c_str()) == 0; }
int process_id() { return getpid(); }
#endif

// Removes a file that has not been moved away by then.
struct Draft {
  std::string path;

  ~Draft() {
    if (!path.empty()) std::remove(path.c_str());
  }
};

}  // namespace

void torchart::write_whole(const std::string& path, const std::function<void(std::ostream&)>& write) {
  static std::atomic<int> drafts{0};
  const std::string target = real_path(path);
  struct stat earlier;
  const bool exists = status_of(target, earlier);
  // A device or a pipe cannot be replaced, and has nothing to lose.
  const bool is_direct = exists && (earlier.st_mode & S_IFMT) != S_IFREG;
  const std::string folder = target.substr(0, target.find_last_of("/\\") + 1);
  const Draft draft{is_direct ? "" : c10::str(folder, ".torchart-", process_id(), "-", ++drafts)};

  UnfailingBuffer buffer;
  buffer.note(!exists || may_write(target));
  if (buffer.error == 0) buffer.file.reset(std::fopen((is_direct ? target : draft.path).c_str(), "wb"));
  buffer.note(buffer.file != nullptr);
  if (buffer.error == 0) {
    std::ostream stream(&buffer);
    write(stream);
    buffer.note(std::fflush(buffer.file.get()) == 0);
    if (!is_direct) buffer.note(settle(buffer.file.get(), exists ? &earlier : nullptr));
    buffer.note(std::fclose(buffer.file.release()) == 0);
  }
  if (buffer.error == 0 && !is_direct) buffer.note(move_over(draft.path, target));
  if (buffer.error != 0) fail("cannot write " + path + ": " + std::strerror(buffer.error));
}
