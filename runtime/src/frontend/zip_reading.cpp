// Listing and reading a zip's members.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "adapters.h"
#include "archives.h"
#include "files.h"

using namespace torchart;

namespace {

class FileSource : public caffe2::serialize::ReadAdapterInterface {
 public:
  explicit FileSource(const std::string& path)
      : file_(open_to_read(path)),
        size_(std::max<std::streamoff>(file_.seekg(0, std::ios::end).tellg(), 0)) {}

  size_t size() const override { return size_; }
  size_t read(uint64_t offset, void* target, size_t count, const char*) const override {
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset));
    return file_.read(static_cast<char*>(target), static_cast<std::streamsize>(count)).gcount();
  }

 private:
  mutable std::ifstream file_;
  size_t size_;
};

class TensorSource : public caffe2::serialize::ReadAdapterInterface {
 public:
  explicit TensorSource(const at::Tensor& bytes) : bytes_(bytes.cpu().contiguous()) {}

  size_t size() const override { return bytes_.nbytes(); }
  size_t read(uint64_t offset, void* target, size_t count, const char*) const override {
    if (offset >= size()) return 0;
    count = std::min<size_t>(count, size() - offset);
    std::memcpy(target, bytes_.data_ptr<uint8_t>() + offset, count);
    return count;
  }

 private:
  at::Tensor bytes_;
};

constexpr size_t kBytesPerRound = 16;

// Row n holds the remainder of each byte that n zeros follow.
struct RemainderTable {
  uint32_t rows[kBytesPerRound][256];

  RemainderTable() noexcept {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t rest = byte;
      for (auto& row : rows) {
        for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * 0xEDB88320);
        row[byte] = rest;
      }
    }
  }
};

const RemainderTable kRemainders;

// libtorch does not export its CRC-32.
TORCHART_APART TORCHART_HOT uint32_t continued_checksum(uint32_t before, const void* data,
                                                        size_t size) {
  const auto* bytes = static_cast<const uint8_t*>(data);
  const auto& rows = kRemainders.rows;
  const auto of_word = [&](const uint8_t* at, uint32_t carried, size_t row) {
    uint32_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= carried;
    return rows[row][word & 255] ^ rows[row - 1][word >> 8 & 255] ^
           rows[row - 2][word >> 16 & 255] ^ rows[row - 3][word >> 24];
  };
  uint32_t rest = ~before;
  for (; size >= kBytesPerRound; size -= kBytesPerRound, bytes += kBytesPerRound) {
    rest = of_word(bytes + 4, 0, 11) ^ of_word(bytes + 8, 0, 7) ^ of_word(bytes + 12, 0, 3) ^
           of_word(bytes, rest, 15);
  }
  for (; size > 0; --size) rest = (rest >> 8) ^ rows[0][(rest ^ *bytes++) & 255];
  return ~rest;
}

// It stays in the processor's cache between reading and summing.
constexpr uint64_t kPieceSize = uint64_t{1} << 18;
constexpr uint64_t kIsInZip64 = 0xFFFFFFFF;
constexpr uint64_t kMostThatDeflateShrinks = 1032;

}  // namespace

at::Tensor torchart::new_bytes(int64_t count) {
  return invoke("empty.memory_format", {Ints{count}, at::kByte})[0];
}

Archive::Archive(const std::string& path) : title_(path), source_(new FileSource(path)) {
  list_members();
}

Archive::Archive(std::string title, const at::Tensor& bytes)
    : title_(std::move(title)), source_(new TensorSource(bytes)) {
  list_members();
}

void Archive::damaged(const std::string& how) const {
  fail(title_ + " is damaged: " + how + ". Get a whole copy.");
}

void Archive::read_into(void* target, uint64_t offset, uint64_t size) const {
  if (size != 0 && source_->read(offset, target, size) != size) damaged("it ends too early");
}

std::string Archive::text_at(uint64_t offset, uint64_t size) const {
  if (size > source_->size() || offset > source_->size() - size) damaged("it ends too early");
  std::string text(size, '\0');
  read_into(&text[0], offset, size);
  return text;
}

uint64_t Archive::number_in(const std::string& record, size_t at, size_t width) const {
  if (at + width > record.size()) damaged("its list of members is cut short");
  uint64_t number = 0;
  while (width > 0) number = 256 * number + static_cast<uint8_t>(record[at + --width]);
  return number;
}

std::string Archive::directory() const {
  const uint64_t locator_size = 20, longest_end = locator_size + 22 + 0xFFFF;
  const uint64_t length = std::min<uint64_t>(source_->size(), longest_end);
  const std::string tail = text_at(source_->size() - length, length);
  const size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos) damaged("it is a zip that has lost its end");
  if (end < locator_size || tail.compare(end - locator_size, 4, "PK\6\7") != 0) {
    return text_at(number_in(tail, end + 16, 4), number_in(tail, end + 12, 4));
  }
  const std::string wide_end = text_at(number_in(tail, end - locator_size + 8, 8), 56);
  return text_at(number_in(wide_end, 48, 8), number_in(wide_end, 40, 8));
}

// What does not fit 32 bits stands in the extra field with the number 1.
void Archive::widen(Member& member, const std::string& extras) const {
  for (size_t at = 0; at + 4 <= extras.size(); at += 4 + number_in(extras, at + 2, 2)) {
    if (number_in(extras, at, 2) != 1) continue;
    size_t next = at + 4;
    for (uint64_t* field : {&member.size, &member.stored_size, &member.header_offset}) {
      if (*field == kIsInZip64) *field = number_in(extras, std::exchange(next, next + 8), 8);
    }
  }
}

void Archive::list_members() {
  const std::string list = directory();
  uint64_t room = source_->size();
  for (size_t at = 0; at < list.size();) {
    const auto field = [&](size_t offset, size_t width) {
      return number_in(list, at + offset, width);
    };
    const size_t name = at + 46, extras = name + field(28, 2), comment = extras + field(30, 2);
    if (list.compare(at, 4, "PK\1\2") != 0 || comment > list.size()) {
      damaged("its list of members cannot be read");
    }
    Member member{"",           list.substr(name, extras - name),    field(42, 4),     field(20, 4),
                  field(24, 4), static_cast<uint32_t>(field(16, 4)), field(10, 2) != 0};
    widen(member, list.substr(extras, comment - extras));
    // So a small file cannot ask for much memory.
    const uint64_t least =
        member.is_compressed ? member.size / kMostThatDeflateShrinks : member.size;
    if (member.stored_size > room || member.stored_size < least) {
      damaged(member.full_name + " is larger than the file");
    }
    room -= member.stored_size;
    at = comment + field(32, 2);
    if (!member.full_name.empty() && member.full_name.back() != '/') members_.push_back(member);
  }
  const std::string first = members_.empty() ? "" : members_[0].full_name;
  std::string folder = first.substr(0, first.find('/') + 1);
  for (const Member& member : members_) {
    if (member.full_name.rfind(folder, 0) != 0) folder.clear();
  }
  for (Member& member : members_) member.name = member.full_name.substr(folder.size());
}

uint64_t Archive::start_of(const Member& member) const {
  const std::string header = text_at(member.header_offset, 30 + member.full_name.size());
  if (header.rfind("PK\3\4", 0) != 0 || header.substr(30) != member.full_name) {
    damaged(member.name + " is not where its list of members says");
  }
  return member.header_offset + header.size() + number_in(header, 28, 2);
}

void Archive::require_checksum(const Member& member, uint32_t found) const {
  // torch.save can be told to compute none, and then writes zero.
  if (member.checksum != 0 && member.checksum != found) {
    damaged(member.name + " does not match its checksum");
  }
}

at::Tensor Archive::read(const Member& member) {
  const uint64_t start = start_of(member);
  at::Tensor bytes = new_bytes(static_cast<int64_t>(member.size));
  uint8_t* target = bytes.data_ptr<uint8_t>();
  uint32_t checksum = 0;
  if (member.is_compressed && member.size != 0) {
    try {
      if (!inflater_) inflater_.reset(new caffe2::serialize::PyTorchStreamReader(source_));
      const auto record = inflater_->getRecord(member.name);
      require_equal(static_cast<int64_t>(std::get<1>(record)), bytes.numel(), "its size");
      std::memcpy(target, std::get<0>(record).get(), member.size);
    } catch (const std::exception&) {
      damaged(member.name + " cannot be decompressed");
    }
  }
  for (uint64_t done = 0; done < member.size; done += kPieceSize) {
    const uint64_t count = std::min(kPieceSize, member.size - done);
    if (!member.is_compressed) read_into(target + done, start + done, count);
    checksum = continued_checksum(checksum, target + done, count);
  }
  require_checksum(member, checksum);
  return bytes;
}

void Archive::verify() {
  for (const Member& member : members_) {
    if (member.is_compressed) {
      read(member);
      continue;
    }
    const uint64_t start = start_of(member);
    uint32_t checksum = 0;
    for (uint64_t done = 0; done < member.size; done += kPieceSize) {
      const std::string piece = text_at(start + done, std::min(kPieceSize, member.size - done));
      checksum = continued_checksum(checksum, piece.data(), piece.size());
    }
    require_checksum(member, checksum);
  }
}
