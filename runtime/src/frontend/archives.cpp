// Reading and writing whole files of tensors, for a client that knows their formats.
#include "archives.h"

#include "files.h"
#include "shared.h"

using namespace torchart;

namespace {

c10::IValue contents_of(Archive archive) {
  std::vector<c10::IValue> items;
  for (const auto& member : archive.members()) {
    items.emplace_back(member.name);
    items.emplace_back(archive.read(member));
  }
  return dict_of(items);
}

// Each is made only when its turn comes, so that saving never holds two copies of a model.
at::Tensor ready_to_write(const at::Tensor& value) {
  return value.detach().cpu().resolve_conj().resolve_neg().contiguous();
}

}  // namespace

int torchart_archive_read(ivalue* result, const char* path) {
  return guarded(__func__, [&] { give(result, contents_of(Archive(require(path, "path")))); });
}

int torchart_archive_unpack(ivalue* result, const char* title, tensor bytes) {
  return guarded(__func__, [&] {
    give(result, contents_of(Archive(require(title, "title"), value_of(bytes, "bytes"))));
  });
}

int torchart_archive_write(const char* path, const tensor* members, const char* const* names,
                           int count) {
  return guarded(__func__, [&] {
    const auto values = tensors_of(members, count, "members");
    checked_length(static_cast<const void*>(names), count, "names");
    write_whole(require(path, "path"), [&](std::ostream& stream) {
      caffe2::serialize::PyTorchStreamWriter writer([&](const void* bytes, size_t size) {
        stream.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
        return size;
      });
      for (size_t i = 0; i < values.size(); ++i) {
        const at::Tensor member = ready_to_write(values[i]);
        writer.writeRecord(require(names[i], "a name"), member.data_ptr(), member.nbytes());
      }
      writer.writeEndOfFile();
    });
  });
}

int torchart_file_write(const char* path, const tensor* parts, int count) {
  return guarded(__func__, [&] {
    const auto values = tensors_of(parts, count, "parts");
    write_whole(require(path, "path"), [&](std::ostream& stream) {
      for (const auto& value : values) {
        const at::Tensor part = ready_to_write(value);
        stream.write(static_cast<const char*>(part.data_ptr()),
                     static_cast<std::streamsize>(part.nbytes()));
      }
    });
  });
}
