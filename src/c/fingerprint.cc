// Fingerprints, of a whole tensor and of its shards.
#include <cstring>

#include "c/arguments.h"
#include "tenfold/hash.h"

using namespace tenfold;
using namespace tenfold::c;

struct tenfold_shards {
  Fingerprint fingerprint;
};

namespace {

void write_digest(char* text, const std::string& digest) {
  std::memcpy(required(text, "text"), digest.c_str(), TENFOLD_FINGERPRINT_SIZE);
}

template <class Offset>
void update(tenfold_shards* shards, const View& block, const Offset& offset, int cast,
            const tenfold_context* context) {
  Fingerprint& fingerprint = required(shards, "shards")->fingerprint;
  Host host(context);
  fingerprint.update(block, offset, cast != 0 ? Cast::kRound : Cast::kRefuse, host.context());
}

}  // namespace

tenfold_status tenfold_fingerprint(const tenfold_view* x, uint64_t seed,
                                   const tenfold_context* context,
                                   char text[TENFOLD_FINGERPRINT_SIZE]) {
  return guarded([&] {
    Host host(context);
    write_digest(text, fingerprint(to_view(x, "x"), seed, host.context()));
  });
}

tenfold_status tenfold_shards_create(const int64_t* shape, int32_t rank, tenfold_dtype dtype,
                                     uint64_t seed, tenfold_shards** shards) {
  return guarded([&] {
    required(shards, "shards");
    *shards = new tenfold_shards{{to_span(shape, rank, "shape"), to_dtype(dtype, "dtype"), seed}};
  });
}

tenfold_status tenfold_shards_create_of_bytes(const int64_t* shape, int32_t rank,
                                              const char* dtype_name, int64_t byte_count,
                                              uint64_t seed, tenfold_shards** shards) {
  return guarded([&] {
    required(shards, "shards");
    if (byte_count < 0) refuse("byte_count", "0 or more", std::to_string(byte_count));
    *shards = new tenfold_shards{{required(dtype_name, "dtype_name"), to_span(shape, rank, "shape"),
                                  Dims{byte_count}, DType::kUInt8, seed}};
  });
}

void tenfold_shards_free(tenfold_shards* shards) { delete shards; }

tenfold_status tenfold_shards_add_block(tenfold_shards* shards, const tenfold_view* block,
                                        const int64_t* corner, int cast,
                                        const tenfold_context* context) {
  return guarded([&] {
    const View view = to_view(block, "block");
    const Dims offset = to_span(corner, static_cast<int32_t>(view.shape.size()), "corner");
    update(shards, view, offset, cast, context);
  });
}

tenfold_status tenfold_shards_add_run(tenfold_shards* shards, const tenfold_view* block,
                                      int64_t offset, int cast, const tenfold_context* context) {
  return guarded([&] { update(shards, to_view(block, "block"), offset, cast, context); });
}

tenfold_status tenfold_shards_merge(tenfold_shards* shards, const tenfold_shards* other) {
  return guarded([&] {
    required(shards, "shards")->fingerprint.merge(required(other, "other")->fingerprint);
  });
}

tenfold_status tenfold_shards_get_share(const tenfold_shards* shards,
                                        uint64_t share[TENFOLD_SHARE_WORDS]) {
  return guarded([&] {
    const auto& [sum, checksum, elements] = required(shards, "shards")->fingerprint.added();
    std::ranges::copy(std::array{sum, checksum, elements}, required(share, "share"));
  });
}

tenfold_status tenfold_shards_add_share(tenfold_shards* shards,
                                        const uint64_t share[TENFOLD_SHARE_WORDS]) {
  return guarded([&] {
    required(share, "share");
    required(shards, "shards")->fingerprint.add({share[0], share[1], share[2]});
  });
}

tenfold_status tenfold_shards_hexdigest(const tenfold_shards* shards,
                                        char text[TENFOLD_FINGERPRINT_SIZE]) {
  return guarded([&] { write_digest(text, required(shards, "shards")->fingerprint.hexdigest()); });
}
