// The zips that PyTorch writes. libtorch's own reader checks no checksum, and lists only some zips.
#pragma once

#include <caffe2/serialize/inline_container.h>

#include <string>
#include <vector>

#include "handles.h"

namespace torchart {

at::Tensor new_bytes(int64_t count);

class Archive {
 public:
  struct Member {
    std::string name;  // Without the one folder that holds all members, if there is one.
    std::string full_name;
    uint64_t header_offset, stored_size, size;
    uint32_t checksum;
    bool is_compressed;
  };

  explicit Archive(const std::string& path);
  // For a zip inside another. `title` stands for it in errors.
  Archive(std::string title, const at::Tensor& bytes);

  const std::vector<Member>& members() const { return members_; }
  // Both fail if a checksum is wrong.
  at::Tensor read(const Member& member);
  void verify();

 private:
  [[noreturn]] void damaged(const std::string& how) const;
  void read_into(void* target, uint64_t offset, uint64_t size) const;
  std::string text_at(uint64_t offset, uint64_t size) const;
  uint64_t number_in(const std::string& record, size_t at, size_t width) const;
  std::string directory() const;
  void widen(Member& member, const std::string& extras) const;
  void list_members();
  uint64_t start_of(const Member& member) const;
  void require_checksum(const Member& member, uint32_t found) const;

  std::string title_;
  std::shared_ptr<caffe2::serialize::ReadAdapterInterface> source_;
  std::unique_ptr<caffe2::serialize::PyTorchStreamReader> inflater_;
  std::vector<Member> members_;
};

}  // namespace torchart
