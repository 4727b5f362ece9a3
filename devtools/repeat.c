// Calls a function many times, so that timing it does not time Python.
#include <stdint.h>

// Pointers and integers travel in the same registers on x86-64 and AArch64, and
// a callee ignores those that it does not declare.
typedef void (*Function)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                         intptr_t);

void repeat(Function function, const intptr_t words[6], int count) {
  for (int i = 0; i < count; ++i)
    function(words[0], words[1], words[2], words[3], words[4], words[5]);
}
