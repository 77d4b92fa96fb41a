#include "results_table.h"

#include <fstream>
#include <list>
#include <map>

#include "core/result.h"
#include "samples.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

// From a line's name, such as "sum float32", to the digest of the results of its calls.
using Table = std::map<std::string, std::string>;

// Long enough for a second thread, or a second group of a GPU's, in all but the one-byte types.
constexpr int64_t kLong = 100'003;
constexpr int64_t kShort = 6000;

// FNV-1a, so that no hash under test vouches for itself.
std::string digest(const std::string& transcripts) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : transcripts) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[hash >> shift & 15];
  return digits;
}

// The lines of one dtype.
class Lines {
 public:
  Lines(DType dtype, const Machine& machine, Table& table)
      : dtype_(dtype), machine_(machine), context_(machine.context), table_(table) {}

  void add_reductions() {
    for (const OpInfo& op : operations()) {
      if (accepts(op.op, dtype_)) add(op.name, reductions(op.op, {}));
    }
    for (const Op op : {Op::kSum, Op::kMean, Op::kNorm1, Op::kNorm2}) {
      if (kind_of(dtype_) != Kind::kComplex || op == Op::kSum || op == Op::kMean)
        add("exact_" + std::string(info(op).name), reductions(op, {.exact = true}));
    }
  }

  void add_collections() {
    std::string text;
    for (const Tensor* values : {&near_one_, &wild_, &any_bits_}) {
      const std::array tensors{at(*values, {19, 300}, {1, 19}), at(*values, {0}),
                               at(near_one_, {kShort}), at(flags_, {77}), at(*values, {})};
      const Options options{.nan_policy = NanPolicy::kOmit};
      for (const OpInfo& op : operations()) {
        const bool is_norm = op.op == Op::kNorm1 || op.op == Op::kNorm2;
        if (has_total(op.op) && !(is_norm && kind_of(dtype_) == Kind::kComplex))
          text += transcript(reduce(op.op, tensors, options, context_));
      }
      for (const Tensor& result : each(Op::kVar, tensors, options, context_))
        text += transcript(result);
      for (const std::string& digits : each_fingerprint(tensors, 5, context_)) text += digits;
    }
    add("collection", text);
  }

  void add_comparisons() {
    std::string text;
    const auto run = [&](const View& a, const View& b, const Axes& axes) {
      text += transcript(compare(a, b, {.axes = axes, .rtol = 0.25, .atol = 1}, context_));
    };
    run(at(near_one_, {kLong - 1}), at(near_one_, {kLong - 1}, {}, 1), {});
    for (const Tensor* values : {&wild_, &any_bits_, &flags_}) {
      run(at(*values, {kShort}), at(wild_, {kShort}, {-1}, kShort - 1), {});
      run(at(near_one_, {70, 37}), at(*values, {70, 37}, {1, 70}), {0});
    }
    add("compare", text);
  }

  // These draw from a generator of their own, so that they change no other line.
  void add_groups() {
    Random random{static_cast<uint64_t>(dtype_)};
    Sizes bounds{3};
    while (bounds.back() < 900)
      bounds.push_back(bounds.back() + below(bounds.size() % 9 == 0 ? 200 : 20, random));
    bounds.back() = 900;
    Sizes numbers(900);
    for (int64_t& id : numbers) id = below(24, random) - 1;
    const Tensor offsets = machine_.place(view(bounds));
    const Tensor ids = machine_.place(view(numbers));
    for (const OpInfo& op : operations()) {
      if (!accepts(op.op, dtype_)) continue;
      add("runs_" + std::string(op.name), in_groups(op.op, {.offsets = offsets}));
      if (machine_.has_unique_and_sparse)
        add("by_" + std::string(op.name), in_groups(op.op, {.by = ids, .groups = 25}));
    }
  }

  void add_model() {
    std::map<std::string, std::string> texts;
    const auto note = [&](std::string_view name, const Tensor& result) {
      texts["model_" + std::string(name)] += transcript(result);
    };
    const Sizes ids{0, 299, -1, 17, 100};
    for (const Tensor* values : {&near_one_, &wild_, &any_bits_}) {
      const View all = at(*values, {kShort});
      const View rows = at(*values, {5, 300});
      const View heads = at(*values, {4, 19, 10}, {}, 1000);
      const View keys = at(*values, {2, 37, 10}, {}, 2000);
      const NormOptions norm{at(near_one_, {300}), at(wild_, {300}), 1e-5};
      note("matmul", matmul(rows, at(*values, {300, 19}, {1, 300}), {}, context_));
      note("matmul", matmul(heads, at(*values, {10, 70}), {at(near_one_, {70})}, context_));
      note("attention", attention(heads, keys, keys, {.causal = true}, context_));
      note("attention", attention(heads, keys, keys, {at(flags_, {19, 37})}, context_));
      note("attention", attention(heads, keys, keys, {at(wild_, {37}), false, 3.0}, context_));
      note("softmax", softmax(rows, -1, context_));
      note("softmax", softmax(rows, 0, context_));
      note("log_softmax", log_softmax(rows, -1, context_));
      note("token_logprobs", token_logprobs(rows, view(ids), context_));
      note("entropy", entropy(rows, context_));
      note("rms_norm", rms_norm(rows, {.weight = norm.weight}, context_));
      note("layer_norm", layer_norm(rows, norm, context_));
      note("pow", pow(all, at(near_one_, {kShort}), context_));
      note("pow", pow(at(near_one_, {kShort}), all, context_));
      for (size_t i = 0; i < kFunctionNames.size(); ++i) {
        note(kFunctionNames[i], elementwise(static_cast<Function>(i), all, context_));
      }
    }
    for (const auto& [name, text] : texts) add(name, text);
  }

  void add_selection() {
    std::string best;
    std::string quantiles;
    const std::array q{0.5, 0.001, 0.9};
    for (const Tensor* values : {&near_one_, &wild_, &any_bits_}) {
      for (const View& x :
           {at(*values, {kShort}), at(*values, {150, 40}), at(*values, {9, 300}, {1, 9})}) {
        for (const bool smallest : {false, true}) {
          const Found found = top_k(x, 7, {.smallest = smallest}, context_);
          best += transcript(found.values) + transcript(found.indices);
        }
        for (size_t i = 0; i < kQuantileMethodNames.size(); ++i) {
          const QuantileOptions options{.axes = {-1},
                                        .method = static_cast<QuantileMethod>(i),
                                        .nan_policy = NanPolicy::kOmit};
          quantiles += transcript(quantile(x, q, options, context_));
        }
      }
    }
    add("select_top_k", best);
    add("select_quantile", quantiles + transcript(median(at(near_one_, {kLong}), {}, context_)));
  }

  void add_weights() {
    for (const Op op : {Op::kSum, Op::kMean}) {
      std::string text;
      for (const Tensor* values : {&near_one_, &wild_, &any_bits_}) {
        for (const Tensor* factors : {&near_one_, &wild_}) {
          View weights = at(*factors, {300}, {-1}, 299);
          weights.dtype = real_of(dtype_);
          text += transcript_of(op, at(*values, {19, 300}),
                                {.axes = {1}, .nan_policy = NanPolicy::kOmit, .weights = weights},
                                context_);
        }
      }
      add("weighted_" + std::string(info(op).name), text);
    }
  }

  void add_fingerprints() {
    std::string text = fingerprint(at(near_one_, {kLong}), 0, context_);
    text += fingerprint(at(any_bits_, {37, 70}, {1, 37}), 12345, context_);
    text += fingerprint(at(any_bits_, {0, 3}), 0, context_);
    Fingerprint shards({37, 70}, dtype_);
    shards.update(at(any_bits_, {37, 41}), {0, 29}, Cast::kRefuse, context_);
    shards.update(at(wild_, {37, 29}), {0, 0}, Cast::kRefuse, context_);
    text += shards.hexdigest();
    if (kind_of(dtype_) != Kind::kComplex) {
      Fingerprint rounded({kShort}, DType::kBFloat16);
      rounded.update(at(wild_, {kShort}), 0, Cast::kRound, context_);
      text += rounded.hexdigest();
    }
    add("fingerprint", text);
  }

  void add_unique() {
    std::string text;
    for (const UniqueOrder order : {UniqueOrder::kSorted, UniqueOrder::kFirst}) {
      UniqueOptions options{true, true, true, {}, order == UniqueOrder::kSorted, order};
      // Windows that overlap make repeats.
      text += transcript(unique(at(any_bits_, {40, 500}, {50, 1}), options, context_));
      options.axis = 0;
      text += transcript(unique(at(any_bits_, {900, 3}, {1, 0}), options, context_));
    }
    add("unique", text);
    if (dtype_ != DType::kInt32 && dtype_ != DType::kInt64) return;
    add("get_unique_indices",
        transcript(get_unique_indices(at(wild_, {kShort}), 10, {true, true}, context_)));
  }

  void add_sparse() {
    using enum sparse::detail::Task;
    std::string text;
    // The second shape has more than 2^63 cells.
    for (const int shift : {0, 40}) {
      const Dims shape{int64_t{30} << shift, int64_t{20} << shift, 3};
      const Tensor a_indices = indices(700, shift);
      const Tensor b_indices = indices(300, shift);
      const sparse::Coo a{a_indices, at(near_one_, {700, 3}), shape};
      const sparse::Coo b{b_indices, at(any_bits_, {300, 3}), shape};
      const auto run = [&](const sparse::detail::Call& call) {
        sparse::detail::Tuning tuning;
        text += transcript(sparse::detail::run(call, context_, tuning));
      };
      run({kCoalesce, {a}});
      for (const auto task : {kIntersect, kMultiply, kMask}) run({task, {a, b}});
      run({kAlign, {a, b}, {.distributive = true}});
      if (shift > 0) continue;
      run({kHash, {a}});
      run({kMultiply, {a, at(wild_, shape)}});
    }
    add("sparse", text);
  }

 private:
  // Between them they take every shape of kernel.
  std::string reductions(Op op, const Options& plain) {
    std::string text;
    const auto run = [&](const View& x, const Axes& axes, Options options) {
      options.axes = axes;
      text += transcript_of(op, x, options, context_);
    };
    run(at(near_one_, {kLong}), {}, plain);
    run(at(near_one_, {7}), {}, plain);
    run(at(near_one_, {3, 0}), {1}, plain);
    run(at(near_one_, {3000, 3}), {0}, plain);
    run(at(near_one_, {6, 5, 49}), {0, 2}, plain);
    run(at(near_one_, {40, 4, 9}, {1, 360, 40}), {}, plain);
    run(at(near_one_, {5, 301}, {1000, -3}, 900), {1}, plain);
    for (const Tensor* values : {&near_one_, &wild_, &any_bits_}) {
      run(at(*values, {130, 5}), {1}, plain);
      run(at(*values, {19, 300}), {1}, plain);
      run(at(*values, {70, 37}), {0}, plain);
    }
    if (!info(op).takes(Option::kDtype)) return text;

    Options skipping = plain;
    skipping.nan_policy = NanPolicy::kOmit;
    skipping.correction = op == Op::kVar || op == Op::kStd ? 1 : 0;
    run(at(any_bits_, {130, 5}), {1}, skipping);
    skipping.where = at(flags_, {33, 41});
    run(at(near_one_, {33, 41}), {1}, skipping);
    skipping.where = at(flags_, {33, 1});
    run(at(any_bits_, {33, 41}), {0}, skipping);

    Options cast = plain;
    for (const DType result : {DType::kBFloat16, DType::kFloat64, DType::kComplex128}) {
      cast.dtype = result;
      run(at(near_one_, {21, 19}), {1}, cast);
    }
    return text;
  }

  std::string in_groups(Op op, Options options) {
    options.axes = {0};
    std::string text = transcript_of(op, at(near_one_, {900}), options, context_);
    if (info(op).takes(Option::kNanPolicy)) options.nan_policy = NanPolicy::kOmit;
    options.fill_value = 1;
    return text + transcript_of(op, at(any_bits_, {900, 3}), options, context_);
  }

  void add(std::string_view name, const std::string& transcripts) {
    table_[std::string(name).append(" ").append(info(dtype_).name)] = digest(transcripts);
  }

  Tensor random_array(DType dtype, int64_t count, Values values) {
    return machine_.place({Storage(dtype, count, values, random_).data(), dtype, Dims{count}});
  }

  Tensor indices(int64_t count, int shift) {
    Sizes rows(2 * count);
    for (int64_t i = 0; i < 2 * count; ++i) rows[i] = below(i < count ? 30 : 20, random_) << shift;
    return machine_.place(view(rows, {2, count}));
  }

  // Strides and the offset are in elements.
  View at(const Tensor& array, const Dims& shape, Dims strides = {}, int64_t offset = 0) {
    const int size = size_of(array.dtype());
    for (size_t i = 0; i < strides.size(); ++i) strides[i] *= size;
    return {static_cast<const std::byte*>(array.data()) + offset * size, array.dtype(),
            kept_.emplace_back(shape), kept_.emplace_back(strides), array.device()};
  }

  const DType dtype_;
  const Machine& machine_;
  const Context& context_;
  Table& table_;
  std::list<Dims> kept_;
  Random random_{static_cast<uint64_t>(dtype_)};
  const Tensor near_one_ = random_array(dtype_, kLong, Values::kNearOne);
  const Tensor wild_ = random_array(dtype_, kShort, Values::kWild);
  const Tensor any_bits_ = random_array(dtype_, kShort, Values::kAnyBits);
  const Tensor flags_ = random_array(DType::kBool, kShort, Values::kAnyBits);
};

Table committed_table() {
  Table table;
  std::ifstream file(TENFOLD_RESULTS_FILE);
  for (std::string line; std::getline(file, line);) {
    const size_t space = line.rfind(' ');
    if (!line.starts_with('#')) table[line.substr(0, space)] = line.substr(space + 1);
  }
  return table;
}

Table compute_table(const Machine& machine) {
  Table table;
  for (const DTypeInfo& type : kDTypes) {
    Lines lines(type.dtype, machine, table);
    lines.add_reductions();
    lines.add_groups();
    lines.add_collections();
    if (machine.is_cpu) lines.add_comparisons();
    if (machine.is_cpu) lines.add_weights();
    if (machine.is_cpu && type.kind == Kind::kFloat && type.size > 1) lines.add_model();
    if (machine.is_cpu && type.kind != Kind::kComplex) lines.add_selection();
    lines.add_fingerprints();
    if (!machine.has_unique_and_sparse) continue;
    lines.add_unique();
    lines.add_sparse();
  }
  return table;
}

}  // namespace

std::string departures_from_table(const Machine& machine) {
  Table committed = committed_table();
  std::string departures;
  for (const auto& [name, got] : compute_table(machine)) {
    const auto line = committed.extract(name);
    const std::string want = line ? line.mapped() : "no such line";
    if (got == want) continue;
    departures.append(name).append(": got ").append(got).append(", expected ").append(want) += '\n';
  }
  if (!machine.has_unique_and_sparse) return departures;
  for (const auto& [name, want] : committed) {
    if (machine.is_cpu || !(name.starts_with("weighted_") || name.starts_with("model_") ||
                            name.starts_with("select_") || name.starts_with("compare ")))
      departures += name + ": no call gives this line\n";
  }
  return departures;
}

void rewrite_table() {
  const Table table = compute_table({});
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(TENFOLD_RESULTS_FILE);
  file << "# Digests of the calls in cpp/results_table.cc. `make results` rewrites them.\n";
  for (const auto& [name, digits] : table) file << name << ' ' << digits << '\n';
  file.close();
}

}  // namespace tenfold::testing
