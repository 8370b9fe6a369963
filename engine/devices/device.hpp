// Registers that do more than hold what was written. Each kind is a file here. A device keeps its
// state in the guest's memory at its own addresses, so it goes back with that when a trial ends.
#pragma once

#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "isa/registers.hpp"
#include "memory/memory.hpp"

namespace coldcache {

class Devices;

struct DeviceAccess {
    // Its bytes of a register.
    [[nodiscard]] uint32_t part_of(uint32_t word) const {
        return bits(word >> 8 * (address % 4), 8 * bytes - 1, 0);
    }
    // And those in their place there.
    [[nodiscard]] uint32_t in_place(uint32_t value) const {
        return bits(value, 8 * bytes - 1, 0) << 8 * (address % 4);
    }

    uint32_t address;
    uint32_t bytes;
    uint64_t clock; // the cycles that the process has run for
    Memory& memory;
    Devices& devices;
};

// What a proof may take the outcome of an access to follow from.
enum class Follows : uint8_t { Nothing, AccessesAndClock, Accesses };

// After a store, every bit of one span of a device's memory may depend on all of another.
struct Flow {
    uint32_t from = 0, from_bytes = 0;
    uint32_t to = 0, to_bytes = 0;
};

// Another way to cached memory, which lies `offset` further on.
struct Window {
    uint32_t offset;
    bool looks_up;  // a line that the cache holds is read from there
    bool allocates; // and a line that is read enters it
};

class Device {
  public:
    virtual ~Device() = default;

    virtual uint32_t load(const DeviceAccess& it) const {
        return read_value(it.memory.data(home(it.address)), it.bytes);
    }
    virtual void store(const DeviceAccess& it, uint32_t value) const {
        it.memory.store(home(it.address), it.bytes, value);
    }
    // Where the byte is kept, if it has several addresses.
    [[nodiscard]] virtual uint32_t home(uint32_t address) const { return address; }

    // How long an access holds the memory bus. With 0, it is timed as memory at that address is.
    [[nodiscard]] virtual uint32_t bus_cycles(uint32_t /*address*/, bool /*is_store*/) const {
        return 0;
    }
    [[nodiscard]] virtual std::optional<Window> window() const { return {}; }

    // The rest are for a proof, which ends at what it cannot follow.
    [[nodiscard]] virtual Follows follows(uint32_t /*address*/, bool /*is_store*/,
                                          Memory& /*memory*/) const {
        return Follows::Nothing;
    }
    // Only a register that has one may be given what differs between runs.
    [[nodiscard]] virtual std::optional<Flow> flow(uint32_t /*address*/) const { return {}; }
    // So many of its first bytes may bear on any access, and be changed by any.
    [[nodiscard]] virtual uint32_t state_bytes() const { return 0; }
    // Whether it is memory in all but its time, and that is the same at each of its addresses.
    [[nodiscard]] virtual bool is_memory() const { return false; }

    uint32_t start = 0;
    uint32_t size = 0;
    std::vector<uint32_t> settings;
    bool is_on_io_port = false; // of a Cortex-M0+, where a transfer takes a cycle less
};

using DeviceMaker = std::unique_ptr<Device> (*)();

// By their names in experiments/devices.py.
inline std::map<std::string, DeviceMaker>& device_kinds() {
    static std::map<std::string, DeviceMaker> makers;
    return makers;
}

template <typename Concrete>
bool add_device(const char* name) noexcept {
    device_kinds()[name] = []() -> std::unique_ptr<Device> { return std::make_unique<Concrete>(); };
    return true;
}

struct DeviceConfig {
    DeviceMaker make;
    uint32_t start, size;
    std::vector<uint32_t> settings;
    bool is_on_io_port;
};

class Devices {
  public:
    explicit Devices(const std::vector<DeviceConfig>& configs) {
        for (const DeviceConfig& config : configs) {
            Device& device = *devices_.emplace_back(config.make());
            device.start = config.start;
            device.size = config.size;
            device.settings = config.settings;
            device.is_on_io_port = config.is_on_io_port;
            const uint32_t last = (config.start + config.size - 1) >> kAreaBits;
            for (uint32_t area = config.start >> kAreaBits; area <= last; ++area) {
                areas_.set(area);
            }
        }
    }

    // The first that has any of those bytes, or null.
    [[nodiscard]] const Device* at(uint32_t address, uint32_t bytes = 1) const {
        if (bytes == 1 && !areas_[address >> kAreaBits]) {
            return nullptr;
        }
        for (const std::unique_ptr<Device>& device : devices_) {
            if (address - device->start < device->size || device->start - address < bytes) {
                return device.get();
            }
        }
        return nullptr;
    }

    // Whether all those bytes are memory of one kind.
    [[nodiscard]] bool are_memory(uint32_t address, uint64_t bytes) const {
        const Device* const it = at(address, bytes);
        return it == nullptr || (it->is_memory() && address - it->start + bytes <= it->size);
    }

    // Of plain memory too.
    uint32_t load(const DeviceAccess& it) const { return or_memory(it.address).load(it); }
    void store(const DeviceAccess& it, uint32_t value) const {
        or_memory(it.address).store(it, value);
    }

    const Registers<uint32_t>* cpu = nullptr; // that is running
    std::set<std::string_view> notes;         // by their names in engines/builtin/notes.py
    mutable bool were_used = false;

  private:
    static constexpr unsigned kAreaBits = 24;

    [[nodiscard]] const Device& or_memory(uint32_t address) const {
        const Device* const device = at(address);
        were_used |= device != nullptr;
        return device != nullptr ? *device : plain_;
    }

    std::vector<std::unique_ptr<Device>> devices_;
    std::bitset<1U << (32 - kAreaBits)> areas_; // that have any
    Device plain_;
};

} // namespace coldcache
