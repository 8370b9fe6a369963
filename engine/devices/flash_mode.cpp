// STAT and CTL of Texas Instruments' VIMS. A change of mode takes no time here.
#include "devices/device.hpp"

namespace coldcache {
namespace {

class FlashMode : public Device {
    static constexpr uint32_t kShown = 0x33; // the mode, and which line buffers are off

    void store(const DeviceAccess& it, uint32_t value) const override {
        Device::store(it, value);
        it.memory.store(start, 4, it.memory.word(start + 4) & kShown);
    }
};

const bool kIsAdded = add_device<FlashMode>("flash-mode");

} // namespace
} // namespace coldcache
