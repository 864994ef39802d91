// Scalars, and the ivalues that TorchScript modules take and give.
#include "shared.h"

using namespace torchart;

int torchart::tag_of(const c10::IValue& value, c10::ArrayRef<bool> is_tag) {
  for (size_t tag = 0; tag < is_tag.size(); ++tag) {
    if (is_tag[tag]) return static_cast<int>(tag);
  }
  fail("this interface has no tag for an ivalue that holds " + value.tagKind());
}

int ats_int(scalar* result, int64_t value) {
  return guarded(__func__, [&] { give(result, value); });
}

int ats_float(scalar* result, double value) {
  return guarded(__func__, [&] { give(result, value); });
}

int torchart_scalar_bool(scalar* result, int value) {
  return guarded(__func__, [&] { give(result, value != 0); });
}

int torchart_scalar_complex(scalar* result, double real, double imaginary) {
  return guarded(__func__, [&] { give(result, c10::complex<double>(real, imaginary)); });
}

int torchart_scalar_type(int* result, scalar self) {
  return guarded(__func__, [&] { output(result) = static_cast<int>(value_of(self, "self").type()); });
}

int torchart_scalar_to_int(int64_t* result, scalar self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").toLong(); });
}

int torchart_scalar_real(double* result, scalar self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").toComplexDouble().real(); });
}

int torchart_scalar_imaginary(double* result, scalar self) {
  return guarded(__func__, [&] { output(result) = value_of(self, "self").toComplexDouble().imag(); });
}

int torchart_free(void* memory) {
  return guarded(__func__, [&] { std::free(memory); });
}

int ats_free(scalar self) {
  return guarded(__func__, [&] { delete self; });
}

int ati_tensor(ivalue* result, tensor value) {
  return guarded(__func__, [&] { give(result, value_of(value, "value")); });
}

int ati_int(ivalue* result, int64_t value) {
  return guarded(__func__, [&] { give(result, value); });
}

int ati_double(ivalue* result, double value) {
  return guarded(__func__, [&] { give(result, value); });
}

int ati_tuple(ivalue* result, const ivalue* items, int count) {
  return guarded(__func__, [&] {
    give(result, c10::ivalue::Tuple::create(ivalues_of(items, count, "items")));
  });
}

int ati_to_tensor(tensor* result, ivalue self) {
  return guarded(__func__, [&] {
    give(result, holding(self, &c10::IValue::isTensor, "a tensor").toTensor());
  });
}

int ati_to_int(int64_t* result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = holding(self, &c10::IValue::isInt, "an int").toInt();
  });
}

int ati_to_double(double* result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = holding(self, &c10::IValue::isDouble, "a double").toDouble();
  });
}

int ati_tuple_length(int* result, ivalue self) {
  return guarded(__func__, [&] {
    output(result) = holding(self, &c10::IValue::isTuple, "a tuple").toTuple()->elements().size();
  });
}

int ati_to_tuple(ivalue self, ivalue* results, int count) {
  return guarded(__func__, [&] {
    const auto tuple = holding(self, &c10::IValue::isTuple, "a tuple").toTuple();
    require_equal(count, tuple->elements().size(), "the tuple's length");
    give_all(results, tuple->elements());
  });
}

int ati_free(ivalue self) {
  return guarded(__func__, [&] { delete self; });
}
