#include "host/translate.hpp"

#include <cstring>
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

// Its pages are never writable and executable at once. Null if the host does not allow it.
std::shared_ptr<uint8_t> make_executable(const std::vector<uint8_t>& code) {
    const size_t size = code.size();
    void* const start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return nullptr;
    }
    const std::shared_ptr<uint8_t> memory(static_cast<uint8_t*>(start),
                                          [size](uint8_t* bytes) { munmap(bytes, size); });
    std::memcpy(start, code.data(), size);
    return mprotect(start, size, PROT_READ | PROT_EXEC) == 0 ? memory : nullptr;
}

} // namespace

// Fast paths lie in rows. Only a handler leads into a row, and it ends in a jump to a handler.
HostCode translate(std::vector<MicroOp>& ops, FastHardware& hardware, bool keeps_missing) {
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
            emitter.out.jump_back(fast_path);
        }
    }
    const std::shared_ptr<uint8_t> memory = make_executable(code);
    for (size_t index = 0; memory != nullptr && index < ops.size(); ++index) {
        if (pieces[index].is_fast) {
            ops[index].handler = reinterpret_cast<Handler>(memory.get() + pieces[index].entry);
        }
    }
    return {fills_inline, most_fills * hardware.hierarchy.memory.config.fill_cycles, memory};
}

} // namespace coldcache
