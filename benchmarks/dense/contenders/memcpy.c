#include <string.h>

// Short enough for glibc to copy with vector instructions, not `rep movsb`.
constexpr size_t PieceBytes = 2048;

void memcpy_in_pieces(char *to, const char *from, size_t bytes) {
  for (size_t done = 0; done < bytes; done += PieceBytes) {
    size_t left = bytes - done;
    memcpy(to + done, from + done, left < PieceBytes ? left : PieceBytes);
  }
}
