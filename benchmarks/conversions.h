// How the conventional wrapper turns C parameters into C++ arguments, and gives results back.
#include <torch/torch.h>

#include "handles.h"

template <class T>
struct As {
  template <class Given>
  static T from(Given given) {
    if constexpr (std::is_arithmetic_v<Given>) return static_cast<T>(given);
    else if constexpr (std::is_same_v<Given, const char*>) return T(given);
    else if constexpr (std::is_same_v<T, at::Storage>) return given->value.storage();
    else if constexpr (requires { given->value; }) return given->value;
    else return static_cast<T>(*given);
  }
};

template <>
struct As<at::Tensor> {
  static at::Tensor& from(tensor given) { return given->value; }
};

template <class T>
struct As<std::optional<T>> {
  template <class Given, class... Length>
  static std::optional<T> from(Given given, Length... length) {
    if (given == nullptr) return std::nullopt;
    return As<T>::from(given, length...);
  }
};

template <class T>
struct As<at::ArrayRef<T>> {
  template <class Item>
  static auto from(const Item* items, int length) {
    if constexpr (std::is_arithmetic_v<Item>) {
      return at::ArrayRef<T>(reinterpret_cast<const T*>(items), length);
    } else {
      std::vector<T> values;
      for (int i = 0; i < length; ++i) values.push_back(items[i]->value);
      return values;
    }
  }
};

template <class T>
struct As<c10::OptionalArrayRef<T>> : As<std::optional<at::ArrayRef<T>>> {};

template <>
struct As<at::ITensorListRef> : As<at::TensorList> {};

template <size_t size>
struct As<std::array<bool, size>> {
  static std::array<bool, size> from(const int* items, int) {
    std::array<bool, size> flags;
    std::copy_n(items, size, flags.begin());
    return flags;
  }
};

template <class T>
struct As<c10::List<T>> {
  static c10::List<T> from(const tensor* items, int length) {
    c10::List<T> list;
    for (int i = 0; i < length; ++i) list.push_back(As<T>::from(items[i]));
    return list;
  }
};

template <class Place, class Value>
void put(Place* place, const Value& value) {
  if constexpr (std::is_pointer_v<Place>) *place = new std::remove_pointer_t<Place>{value};
  else if constexpr (std::is_same_v<Value, c10::SymInt>) *place = value.expect_int();
  else if constexpr (std::is_same_v<Value, c10::SymBool>) *place = value.as_bool_unchecked();
  else *place = static_cast<Place>(value);
}

template <class Item, class Values>
void put(Item** place, int64_t* length, const Values& values) {
  *place = static_cast<Item*>(std::malloc(values.size() * sizeof(Item)));
  *length = values.size();
  for (size_t i = 0; i < values.size(); ++i) put(*place + i, values[i]);
}
