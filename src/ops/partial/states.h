// The states of some outputs, whatever the operation.
#pragma once

#include <memory>

#include "ops/partial/record.h"
#include "ops/partial/subject.h"

namespace tenfold::partial {

// A part of the subject's tensor that is not empty.
struct Block {
  const Subject& subject;
  View x;
  Box box;
  Options options;  // the subject's, with the block's mask
  Context context;
};

class States {
 public:
  // Of no outputs.
  static std::unique_ptr<States> create(const Subject& subject);

  virtual ~States() = default;

  virtual std::unique_ptr<States> clone() const = 0;

  // These three replace the contents.
  virtual void reset(int64_t outputs) = 0;
  virtual void read(const Block& block) = 0;
  virtual void load(RecordReader& record, int64_t outputs) = 0;

  // The other has the same subject. Its state i joins state place(i) here.
  virtual void merge(const States& other, const Embedding& place) = 0;

  virtual void finish(Field field, Tensor& result) const = 0;
  virtual void save(RecordWriter& record) const = 0;
  virtual size_t held_bytes() const = 0;
};

}  // namespace tenfold::partial
