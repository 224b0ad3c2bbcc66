#include "base/text/real.h"

/* Reads the registers itself, since fegetenv() is slow and cannot be asked about flushing. */
static bool has_default_modes(void)
{
#if defined(__x86_64__)
    uint32_t sse;

    /* The C library takes the rounding direction of its conversions from the x87 register. */
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & 0xFFC0) == 0x1F80 && (x87 & 0x0F3F) == 0x033F;
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
}

void srl_real_modes_reset(srl_real_modes *host)
{
    host->is_saved = !has_default_modes() && fegetenv(&host->saved) == 0;
    if (host->is_saved) {
        fesetenv(FE_DFL_ENV);
    }
}

void srl_real_modes_restore(const srl_real_modes *host)
{
    if (host->is_saved) {
        fesetenv(&host->saved);
    }
}
