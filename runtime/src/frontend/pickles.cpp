// What Python's torch.save writes, through libtorch's own unpickler.
#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "files.h"
#include "shared.h"

using namespace torchart;
using c10::IValue;

namespace {

// The last item of the tuple that stands for an object and its attributes.
const std::string kWithAttributes = "torchart: with attributes";

size_t number_at(const std::string& pickle, size_t at, size_t width) {
  size_t number = 0;
  while (width > 0) number = 256 * number + uint8_t(pickle.at(at + --width));
  return number;
}

// Of an instruction of pickle's protocol 2, which torch.save uses. 0 for any other.
size_t instruction_size(const std::string& pickle, size_t at) {
  const auto is_among = [&](const char* codes) { return pickle[at] != 0 && std::strchr(codes, pickle[at]); };
  if (is_among("()}]tRbQsuae.N\x81\x85\x86\x87\x88\x89")) return 1;
  if (is_among("Kqh\x80")) return 2;
  if (is_among("M")) return 3;
  if (is_among("Jrj")) return 5;
  if (is_among("G")) return 9;
  if (is_among("X")) return 5 + number_at(pickle, at + 1, 4);
  if (is_among("\x8a")) return 2 + number_at(pickle, at + 1, 1);
  const size_t end = pickle.find('\n', pickle.find('\n', at) + 1);
  return is_among("c") && end != std::string::npos && end > at ? end + 1 - at : 0;
}

void require_plain_data(const std::string& path, std::string name) {
  if (name.rfind("torch._utils\n", 0) == 0 || name.rfind("torch\n", 0) == 0) return;
  name.pop_back();
  std::replace(name.begin(), name.end(), '\n', '.');
  fail(path + " holds the pickled Python object " + name + ", as a whole model does, and only Python "
       "can rebuild that. There, save its state_dict() with torch.save, or the model with torch.export.save.");
}

// libtorch reads no OrderedDict, which a state_dict is. So each becomes a plain dict.
std::string with_plain_dicts(const std::string& path, const std::string& pickle) {
  std::string plain;
  std::set<size_t> memos_of_the_class;
  bool has_the_class = false;
  for (size_t at = 0, size = 0; at < pickle.size(); at += size) {
    size = instruction_size(pickle, at);
    if (size == 0) fail(path + " was not saved with torch.save's usual pickle protocol, which is 2.");
    const char code = pickle[at];
    const auto memo = [&] { return number_at(pickle, at + 1, size - 1); };
    if (pickle.compare(at, size, "ccollections\nOrderedDict\n") == 0 ||
        ((code == 'h' || code == 'j') && memos_of_the_class.count(memo()) != 0)) {
      has_the_class = true;
    } else if (has_the_class) {
      // All from the class to the call of it, which has no arguments.
      if (code == 'q' || code == 'r') memos_of_the_class.insert(memo());
      if (code == 'R') plain += '}';
      has_the_class = code != 'R';
    } else if (code == 'b') {
      plain += std::string{'X', char(kWithAttributes.size()), 0, 0, 0} + kWithAttributes + '\x87';
    } else {
      if (code == 'c') require_plain_data(path, pickle.substr(at + 1, size - 1));
      plain.append(pickle, at, size);
    }
  }
  return plain;
}

IValue without_attributes(const IValue& value) {
  std::vector<IValue> items;
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      items.insert(items.end(), {entry.key(), without_attributes(entry.value())});
    }
    return dict_of(items);
  }
  if (value.isList()) {
    for (const auto& item : value.toListRef()) items.push_back(without_attributes(item));
    return list_of(items);
  }
  if (!value.isTuple()) return value;
  for (const auto& item : value.toTuple()->elements()) items.push_back(without_attributes(item));
  const bool is_marked = items.size() == 3 && items[2].isString() && items[2].toStringRef() == kWithAttributes;
  return is_marked ? items[0] : IValue(c10::ivalue::Tuple::create(items));
}

IValue read_saved(const std::string& path) {
  auto file = open_to_read(path);
  caffe2::serialize::PyTorchStreamReader archive(&file);
  const auto record = archive.getRecord("data.pkl");
  const std::string pickle =
      with_plain_dicts(path, {static_cast<const char*>(std::get<0>(record).get()), std::get<1>(record)});
  size_t position = 0;
  const auto read = [&](char* buffer, size_t size) {
    const size_t copied = pickle.copy(buffer, size, position);
    position += copied;
    return copied;
  };
  const auto read_storage = [&](const std::string& name) { return std::get<0>(archive.getRecord("data/" + name)); };
  torch::jit::Unpickler unpickler(read, nullptr, nullptr, read_storage, c10::Device(c10::kCPU));
  return without_attributes(unpickler.parse_ivalue());
}

}  // namespace

int torchart_load_weights(ivalue* result, const char* path) {
  return guarded(__func__, [&] {
    require_kind(require(path, "path"), FileKind::kWeights);
    give(result, read_saved(path));
  });
}

int torchart_value_pickle(tensor* result, ivalue self) {
  return guarded(__func__, [&] {
    const std::vector<char> bytes = torch::jit::pickle_save(value_of(self, "self"));
    give(result, view_of(bytes.data(), {static_cast<int64_t>(bytes.size())}, at::kByte).clone());
  });
}

int torchart_value_unpickle(ivalue* result, tensor bytes) {
  return guarded(__func__, [&] {
    const at::Tensor dense = value_of(bytes, "bytes").cpu().contiguous();
    const uint8_t* start = dense.data_ptr<uint8_t>();
    give(result, torch::jit::pickle_load(std::vector<char>(start, start + dense.numel())));
  });
}
