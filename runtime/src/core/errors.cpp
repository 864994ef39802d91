#include "errors.h"

#include <c10/util/Exception.h>

#include <cstdio>
#include <cstring>
#include <deque>
#include <mutex>
#include <stdexcept>

#include "fork_safety.h"
#include "handles.h"

const char* myerr = "";

namespace torchart {
namespace {

// Clients read `myerr` with no lock, so message buffers are never freed. Each thread writes
// only into a mailbox of its own, and a finished thread's mailbox waits long before reuse.
constexpr int kMessagesPerMailbox = 8;
constexpr size_t kMailboxesAtRest = 32;

struct Mailbox {
  char messages[kMessagesPerMailbox][TORCHART_MESSAGE_CAPACITY] = {};
  int next = 0;
};

struct Shared {
  std::mutex mutex;
  std::deque<Mailbox*> resting;
};

// Never destroyed: finalizers may still fail while the process exits.
Shared& shared() {
  static auto* state = new Shared;
  return *state;
}

std::mutex& message_mutex() { return shared().mutex; }
[[maybe_unused]] const bool kMessagesSurviveFork = (hold_during_fork<message_mutex>(), true);

struct MailboxLease {
  Mailbox* mailbox = nullptr;

  ~MailboxLease() {
    if (mailbox == nullptr) return;
    std::lock_guard<std::mutex> lock(shared().mutex);
    shared().resting.push_back(mailbox);
    mailbox = nullptr;
  }
};

thread_local MailboxLease lease;
thread_local const char* thread_message = "";

// The caller holds the mutex.
char* next_buffer() {
  auto& resting = shared().resting;
  if (lease.mailbox == nullptr && resting.size() > kMailboxesAtRest) {
    lease.mailbox = resting.front();
    resting.pop_front();
  }
  if (lease.mailbox == nullptr) lease.mailbox = new Mailbox;
  Mailbox& mailbox = *lease.mailbox;
  mailbox.next = (mailbox.next + 1) % kMessagesPerMailbox;
  return mailbox.messages[mailbox.next];
}

size_t start_of_character(const std::string& text, size_t at) {
  while (at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
  return at;
}

// Cuts the middle: the dispatcher gives its reason first, TorchScript last.
std::string fitted(const std::string& text) {
  if (text.size() < TORCHART_MESSAGE_CAPACITY) return text;
  const size_t half = TORCHART_MESSAGE_CAPACITY / 2 - 16;
  return text.substr(0, start_of_character(text, half)) + "\n[...]\n" +
         text.substr(start_of_character(text, text.size() - half));
}

std::string current_exception_text() {
  try {
    throw;
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "unknown exception";
  }
}

// TorchScript's and AOTInductor's words for it, after which they say nothing that helps.
std::string with_operator_explained(const std::string& text) {
  for (const std::string words : {"Unknown builtin op: ", "Could not find schema for "}) {
    const size_t found = text.find(words);
    if (found == std::string::npos) continue;
    const size_t start = found + words.size();
    return no_such_operator(text.substr(start, text.find_first_of(". \n", start) - start));
  }
  const std::string unknown = "Unknown type name '__torch__.torch.classes.";
  const size_t start = text.find(unknown) + unknown.size();
  if (text.find(unknown) == std::string::npos) return text;
  return "the model needs the C++ class " + text.substr(start, text.find('\'', start) - start) +
         ". Give `torchart install` the package, the library or the sources that define it as --operators PATH.";
}

}  // namespace

std::string no_such_operator(const std::string& name) {
  const std::string start = "this libtorch has no operator " + name + ". ";
  const std::string owner = name.substr(0, name.find("::"));
  if (owner == "aten" || owner == "prim" || owner == "prims" || owner == "quantized") {
    return start + "If another release of PyTorch has it, give `torchart install` that --torch-version.";
  }
  if (name.rfind("transformers::grouped_mm", 0) == 0) {
    return start + "It is written in Python. Load the model with experts_implementation=\"batched_mm\", and export it again.";
  }
  if (owner == "quantized_decomposed") {
    return start + "It is written in Python. Decompose it before you save the program, as the manual's page on models shows.";
  }
  return start + "It belongs to " + owner + ", which is no part of libtorch. Give `torchart install` "
         "the package, the library or the C++ sources of " + owner + " as --operators PATH. "
         "An operator that is written in Python cannot be added.";
}

int report_exception(const char* symbol) noexcept {
  try {
    const std::string message = fitted(std::string(symbol) + ": " + with_operator_explained(current_exception_text()));
    std::lock_guard<std::mutex> lock(shared().mutex);
    char* buffer = next_buffer();
    std::memcpy(buffer, message.c_str(), message.size() + 1);
    myerr = thread_message = buffer;
  } catch (...) {
    myerr = thread_message = "out of memory while reporting an error";
  }
  return kFailure;
}

void fail(const std::string& message) { throw std::runtime_error(message); }

void fail_null(const char* name) { fail(std::string(name) + " is null"); }

}  // namespace torchart

using namespace torchart;

int flush_error(void) {
  return guarded(__func__, [] {
    std::lock_guard<std::mutex> lock(shared().mutex);
    myerr = thread_message = "";
  });
}

int get_last_error(char* buffer) {
  return guarded(__func__, [&] {
    require(buffer, "buffer");
    std::lock_guard<std::mutex> lock(shared().mutex);
    std::memcpy(buffer, myerr, std::strlen(myerr) + 1);
  });
}

int torchart_thread_error(const char** result) {
  return guarded(__func__, [&] { output(result) = thread_message; });
}
