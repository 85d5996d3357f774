#include "base/random.h"
#include "base/message.h"

#include <unistd.h>

void tenon_random(void *to, size_t bytes)
{
    if (getentropy(to, bytes) != 0)
        tenon_fatal("cannot get random bytes from the kernel: %m");
}
