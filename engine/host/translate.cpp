#include "host/translate.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include <sys/mman.h>

#include "host/emitter.hpp"

namespace coldcache {
namespace {

#if defined(__x86_64__) && defined(__linux__)
constexpr bool kIsHostSupported = true;
#else
constexpr bool kIsHostSupported = false;
#endif

// Blocks share it, so that their code lies close. No page is writable and executable at once.
struct Arena {
    static constexpr size_t kBytes = 256 << 10;
    static constexpr size_t kPageBytes = 4096;

    Arena(size_t size, std::shared_ptr<void> full)
        : size(size), start(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
          earlier(std::move(full)) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena() { munmap(start, size); }

    size_t size;
    void* start;
    std::shared_ptr<void> earlier;
    size_t used = 0;
};

// Null if the host does not allow it.
uint8_t* make_executable(const std::vector<uint8_t>& code, std::shared_ptr<void>& memory) {
    auto* arena = static_cast<Arena*>(memory.get());
    if (arena == nullptr || arena->used + code.size() > arena->size) {
        memory = std::make_shared<Arena>(std::max(Arena::kBytes, code.size()), memory);
        arena = static_cast<Arena*>(memory.get());
    }
    if (arena->start == MAP_FAILED) {
        return nullptr;
    }
    uint8_t* const place = static_cast<uint8_t*>(arena->start) + arena->used;
    const size_t before = arena->used % Arena::kPageBytes;
    if (mprotect(place - before, before + code.size(), PROT_READ | PROT_WRITE) != 0) {
        return nullptr;
    }
    std::memcpy(place, code.data(), code.size());
    if (mprotect(place - before, before + code.size(), PROT_READ | PROT_EXEC) == 0) {
        arena->used += code.size();
        return place;
    }
    if (before != 0) { // earlier blocks lie in that page
        throw std::runtime_error("the host would not make its code executable again");
    }
    return nullptr;
}

} // namespace

// Fast paths lie in rows. A handler or a link leads into a row, and it ends in a jump to one.
HostCode translate(std::vector<MicroOp>& ops, FastHardware& hardware, bool keeps_missing,
                   std::shared_ptr<void>& storage) {
    if (!kIsHostSupported) {
        return {};
    }
    const bool fills_inline = keeps_missing && hardware.allow_inline_fills(true);
    x86_64::Emitter emitter(hardware, fills_inline);
    std::vector<uint8_t>& code = emitter.out.code;

    struct Piece {
        bool is_fast, starts_row, follows_fills;
        size_t slow_path, entry;
    };
    std::vector<Piece> pieces;
    uint64_t most_fills = 0;
    for (MicroOp& op : ops) {
        const size_t slow_path = code.size();
        const bool is_fast = emitter.fast_path(op, slow_path); // only to see whether there is one
        code.resize(slow_path);
        const bool starts_row = pieces.empty() || !pieces.back().is_fast;
        const bool follows =
            emitter.most_fills != 0 || (!starts_row && pieces.back().follows_fills);
        most_fills += emitter.most_fills;
        pieces.push_back({is_fast, starts_row, follows, slow_path, 0});
        emitter.jump_to_handler(op, follows);
    }
    for (size_t index = 0; index < ops.size(); ++index) {
        Piece& piece = pieces[index];
        piece.entry = code.size();
        if (piece.is_fast && piece.starts_row) {
            emitter.enter();
        }
        if (!emitter.fast_path(ops[index], piece.slow_path)) {
            emitter.jump_to_handler(ops[index], piece.follows_fills);
        }
    }
    // A slow path comes back in the middle of a row.
    for (Piece& piece : pieces) {
        if (fills_inline && piece.is_fast && !piece.starts_row) {
            const size_t fast_path = std::exchange(piece.entry, code.size());
            emitter.enter();
            emitter.out.jump(fast_path);
        }
    }
    uint8_t* const memory = make_executable(code, storage);
    for (size_t index = 0; memory != nullptr && index < ops.size(); ++index) {
        if (pieces[index].is_fast) {
            ops[index].handler = reinterpret_cast<Handler>(memory + pieces[index].entry);
        }
    }
    return {fills_inline, most_fills * hardware.hierarchy.memory.config.fill_cycles};
}

} // namespace coldcache
