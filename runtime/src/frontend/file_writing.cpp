// Replacing a file only once its successor is whole.
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#if defined(_WIN32)
#include <io.h>
#include <process.h>
// From windows.h, whose macros would break the other sources.
extern "C" {
__declspec(dllimport) int __stdcall MoveFileExW(const wchar_t*, const wchar_t*, unsigned long);
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char*, int, wchar_t*, int);
}
#else
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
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

// The process that began a draft of this name, or 0 for any other name.
int writer_of(const char* name) {
  int process = 0, number = 0;
  char more = 0;
  return std::sscanf(name, ".torchart-%9d-%9d%c", &process, &number, &more) == 2 ? process : 0;
}

#if defined(_WIN32)
std::string real_path(const std::string& path) { return path; }
using Status = struct _stat64;
bool status_of(const std::string& path, Status& status) { return _wstat64(native_path(path).c_str(), &status) == 0; }
bool may_write(const std::string& path) { return _waccess(native_path(path).c_str(), 2) == 0; }
std::FILE* create(const std::string& path) { return _wfopen(native_path(path).c_str(), L"wb"); }
void discard(const std::string& path) { _wremove(native_path(path).c_str()); }
bool settle(std::FILE* file, const Status*) { return _commit(_fileno(file)) == 0; }
int process_id() { return _getpid(); }

// Windows removes no file that its writer still has open.
void discard_abandoned_drafts(const std::string& folder) {
  _wfinddata_t found;
  const intptr_t search = _wfindfirst(native_path(folder + ".torchart-*").c_str(), &found);
  if (search == -1) return;
  do {
    const std::wstring wide = found.name;
    std::string name;
    for (const wchar_t letter : wide) name += static_cast<char>(letter);
    const int writer = writer_of(name.c_str());
    if (writer > 0 && writer != process_id()) discard(folder + name);
  } while (_wfindnext(search, &found) == 0);
  _findclose(search);
}

bool move_over(const std::string& from, const std::string& to) {
  return MoveFileExW(native_path(from).c_str(), native_path(to).c_str(), /*replace=*/1);
}
#else
std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (!real) return path;
  // A file that is named by its checksum, as in Hugging Face's cache, may serve other links too.
  const char* name = std::strrchr(real.get(), '/') + 1;
  return std::strspn(name, "0123456789abcdef") >= 32 ? path : real.get();
}

using Status = struct stat;
bool status_of(const std::string& path, Status& status) { return stat(path.c_str(), &status) == 0; }
bool may_write(const std::string& path) { return access(path.c_str(), W_OK) == 0; }
void discard(const std::string& path) { std::remove(path.c_str()); }

// The lock tells a process on another machine that this draft is alive.
std::FILE* create(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file != nullptr) flock(fileno(file), LOCK_EX | LOCK_NB);
  return file;
}

void discard_abandoned_drafts(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir((folder + ".").c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const int writer = writer_of(entry->d_name);
    if (writer <= 0 || kill(writer, 0) == 0 || errno != ESRCH) continue;
    const std::string path = folder + entry->d_name;
    const int file = open(path.c_str(), O_RDWR | O_NONBLOCK);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) discard(path);
    close(file);
  }
}

bool settle(std::FILE* file, const Status* earlier) {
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
    if (!path.empty()) discard(path);
  }
};

}  // namespace

#if defined(_WIN32)
std::wstring torchart::native_path(const std::string& path) {
  const int utf8 = 65001, size = static_cast<int>(path.size());
  std::wstring wide(path.size(), L'\0');
  wide.resize(MultiByteToWideChar(utf8, 0, path.data(), size, &wide[0], size));
  return wide;
}
#endif

void torchart::write_whole(const std::string& path, const std::function<void(std::ostream&)>& write) {
  static std::atomic<int> drafts{0};
  const std::string target = real_path(path);
  Status earlier;
  const bool exists = status_of(target, earlier);
  // A device or a pipe cannot be replaced, and has nothing to lose.
  const bool is_direct = exists && (earlier.st_mode & S_IFMT) != S_IFREG;
  const std::string folder = target.substr(0, target.find_last_of("/\\") + 1);
  if (!is_direct) discard_abandoned_drafts(folder);
  const Draft draft{is_direct ? "" : c10::str(folder, ".torchart-", process_id(), "-", ++drafts)};

  UnfailingBuffer buffer;
  buffer.note(!exists || may_write(target));
  if (buffer.error == 0) buffer.file.reset(create(is_direct ? target : draft.path));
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
