// Every read and write of the shadow, by the guest, the plan or the kernel.
#include "taint/tracker.hpp"

namespace coldcache {
namespace {

constexpr uint32_t kGuardBytes = 4096; // experiments/layout.py leaves this much after each buffer

} // namespace

// An instruction that is skipped in this run may name any address.
Cell Tracker::cell_at(uint32_t address) {
    const uint32_t page = address / Memory::kPageBytes + 1;
    uint32_t& known = mapped_pages_[page % mapped_pages_.size()];
    known = known == page || hardware_.memory.is_mapped(address) ? page : 0;
    return {known != 0 ? *hardware_.memory.data(address) : uint8_t{0}, memory_.at(address)};
}

void Tracker::carry_in(uint32_t address, const Cell& cell) {
    if (carried_) {
        carried_->read(address);
    }
    if (cell.shadow.is_unwritten && !is_widened_) {
        for (const auto& [start, size] : question_.buffers) {
            if (address - start < size) {
                answer_.unwritten.insert(start);
            }
        }
    }
}

// All that any of these bytes has.
Shadow Tracker::read(uint32_t address, uint64_t size) {
    const Shadow all = memory_.across(address, size);
    Memory& memory = hardware_.memory;
    if (carried_ && (size > uint64_t{4} * Memory::kPageBytes || memory.is_writable(address) ||
                     memory.is_writable(address + size - 1))) {
        carried_->read(address, size);
    }
    return all;
}

void Tracker::put(uint32_t address, const Shadow& byte) {
    if (carried_ || !forks_.empty()) {
        const Cell old = cell_at(address);
        if (carried_) {
            carried_->write(address, old);
        }
        if (!forks_.empty()) {
            forks_.back().overwritten.try_emplace(address, old);
        }
    }
    if (byte.secret != 0 && meets(question_.peripherals, address)) {
        lose("peripheral");
    }
    memory_.set(address, byte);
}

// Puts a page at once if `most` allows and nothing needs to know of each byte, and else one byte.
// Returns how many it has put.
uint32_t Tracker::put_some(uint32_t address, uint32_t most, const Shadow& byte) {
    constexpr uint32_t kPage = ShadowMemory::kPageBytes;
    if (address % kPage == 0 && most >= kPage && forks_.empty() && memory_.is_whole(address) &&
        !meets(question_.peripherals, address, kPage)) {
        const auto is_input = [](const Shadow& it) {
            return it.varies == 0xFF && it.secret == 0 && !it.is_unwritten;
        };
        if (!carried_) {
            memory_.set_page(address, byte);
            return kPage;
        }
        if (is_input(byte) && is_input(memory_.at(address))) {
            carried_->refill(address, kPage);
            return kPage;
        }
    }
    put(address, byte);
    return 1;
}

void Tracker::fill(uint32_t address, uint32_t size, const Shadow& byte) {
    for (uint32_t done = 0; done < size;) {
        done += put_some(address + done, size - done, byte);
    }
}

void Tracker::check_bounds(uint32_t address, uint32_t bytes, bool is_store) {
    for (const auto& [start, size] : question_.buffers) {
        const uint32_t first = start & -kGuardBytes;
        if (address - first < ((start + size - 1) & -kGuardBytes) + 2 * kGuardBytes - first &&
            (address < start || address + bytes > start + size)) {
            note(Note::Overrun, choice(is_store ? "store" : "load", address, {}), start);
        }
    }
}

void Tracker::label(uint32_t address, uint32_t size, Label label, uint32_t secrets) {
    if (label == Label::Unwritten) {
        return memory_.add_unwritten(address, size);
    }
    if (label == Label::Fixed || label == Label::Input) {
        return fill(address, size, label == Label::Input ? Shadow::input() : Shadow{});
    }
    const Source own = routes_.start(address, secrets);
    for (uint32_t at = address; at - address < size;) {
        const Shadow old = memory_.at(at);
        const Source source{own.route, secrets | (old.secret != 0 ? old.source.secrets : 0)};
        at += put_some(at, size - (at - address), Shadow::of_secret(source));
    }
}

void Tracker::copy(uint32_t target, uint32_t source, uint32_t size) {
    for (uint32_t index = 0; index < size; ++index) {
        Cell cell = cell_at(source + index);
        carry_in(source + index, cell);
        cell.shadow.is_unwritten = false;
        put(target + index, cell.shadow);
    }
}

Tracker::Held Tracker::load(uint32_t address) {
    Held word;
    for (uint32_t index = 0; index < 4; ++index) {
        const Cell cell = cell_at(address + index);
        carry_in(address + index, cell);
        word.varies |= uint32_t{cell.shadow.varies} << 8 * index;
        word.secret |= uint32_t{cell.shadow.secret} << 8 * index;
        word.source |= cell.shadow.secret != 0 ? cell.shadow.source : Source{};
    }
    return word;
}

void Tracker::store(uint32_t address, Held word) {
    for (uint32_t index = 0; index < 4; ++index) {
        put(address + index, {static_cast<uint8_t>(word.varies >> 8 * index),
                              static_cast<uint8_t>(word.secret >> 8 * index), false, word.source});
    }
}

} // namespace coldcache
