// Calls compiled payloads on buffers that lie against inaccessible pages, each
// in a process of its own. execution.py describes the input and the output.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MaxArguments = 128, MaxBlocks = 4096, Guard = 1 << 20, Seconds = 20 };
enum Placement { AtStart, AtEnd, OneElementIn, PlacementCount };
enum ExitCode { BadFree = 3, BadJob = 4 };

typedef int64_t Word;
// On x86-64 and AArch64 a callee ignores the arguments that it does not take,
// and variadic integers travel as others do.
#define EIGHT(a, i)                                                            \
  a[i], a[i + 1], a[i + 2], a[i + 3], a[i + 4], a[i + 5], a[i + 6], a[i + 7]
#define THIRTY_TWO(a, i)                                                       \
  EIGHT(a, i), EIGHT(a, i + 8), EIGHT(a, i + 16), EIGHT(a, i + 24)
extern void (*const payloads[])(Word, ...);

static struct Block {
  char *start, *pages;
  size_t length;
  int isLive;
} blocks[MaxBlocks];
static int blockCount;
static Word runtimeCopies;

static struct Block guarded(size_t bytes, enum Placement placement,
                            size_t elementSize) {
  size_t page = sysconf(_SC_PAGESIZE);
  size_t lead = placement == OneElementIn ? elementSize : 0;
  size_t length = (lead + bytes + page - 1) / page * page;
  char *pages = Guard + (char *)mmap(NULL, length + 2 * Guard, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, length, PROT_READ | PROT_WRITE);
  memset(pages, 0xA5, length);
  char *start = pages + (placement == AtEnd ? length - bytes : lead);
  return (struct Block){start, pages, length, 1};
}

static int hasCleanMargins(struct Block block, size_t bytes) {
  for (char *byte = block.pages; byte < block.pages + block.length; ++byte) {
    if (byte == block.start)
      byte += bytes;
    if (byte < block.pages + block.length && *byte != (char)0xA5)
      return 0;
  }
  return 1;
}

void *checked_malloc(size_t bytes) {
  int number = __atomic_fetch_add(&blockCount, 1, __ATOMIC_RELAXED);
  if (number >= MaxBlocks)
    _exit(BadJob);
  blocks[number] = guarded((bytes + 15) / 16 * 16, AtEnd, 0);
  return blocks[number].start;
}

static int release(void *start) {
  for (struct Block *block = blocks; block < blocks + blockCount; ++block)
    if (block->start == start && block->isLive) {
      block->isLive = 0;
      mprotect(block->pages, block->length, PROT_NONE);
      return 1;
    }
  return 0;
}

void checked_free(void *start) {
  if (!release(start))
    _exit(BadFree);
}

// A descriptor is two pointers, the offset, the sizes and the strides.
static char *address(const Word *descriptor, Word rank, Word size, Word place) {
  Word offset = descriptor[2];
  for (Word dim = rank - 1; dim >= 0; place /= descriptor[3 + dim--])
    offset += place % descriptor[3 + dim] * descriptor[3 + rank + dim];
  return (char *)descriptor[1] + offset * size;
}

static Word countElements(const Word *descriptor, Word rank) {
  Word count = 1;
  for (Word dim = 0; dim < rank; ++dim)
    count *= descriptor[3 + dim];
  return count;
}

// What MLIR calls for a strided copy. An unranked memref is {rank, descriptor}.
void memrefCopy(Word size, const Word *from, const Word *to) {
  ++runtimeCopies;
  Word rank = from[0], *source = (Word *)from[1], *dest = (Word *)to[1];
  for (Word i = 0, count = countElements(source, rank); i < count; ++i)
    memcpy(address(dest, rank, size, i), address(source, rank, size, i), size);
}

// Older runtimes, as the cross compiler's, lack it. The result is the low half
// of a float register.
float __truncsfbf2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits = value != value ? bits >> 16 | 0x40
                        : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

static void put(FILE *out, Word word) { fwrite(&word, sizeof word, 1, out); }

static void run(const Word *job, enum Placement placement, FILE *out) {
  static Word returned[1024], descriptors[MaxArguments][64];
  Word arguments[MaxArguments] = {(Word)returned};
  struct Block buffers[MaxArguments];
  Word bytes[MaxArguments];

  Word function = *job++, resultCount = *job++;
  const Word *resultTypes = job;
  job += 2 * resultCount;
  int count = resultCount != 0, writableCount = 0;
  if (*job >= MaxArguments)
    _exit(BadJob);
  for (Word left = *job++; left; --left, ++count) {
    Word rank = *job++;
    if (rank < 0) {
      arguments[count] = *job++;
      continue;
    }
    Word size = *job++, length = *job++, readOnly = *job++;
    memcpy(descriptors[count] + 2, job, (1 + 2 * rank) * sizeof(Word));
    job += 1 + 2 * rank;
    struct Block buffer = guarded(length, placement, size);
    memcpy(buffer.start, job, length);
    job += (length + 7) / 8;
    descriptors[count][0] = descriptors[count][1] = (Word)buffer.start;
    arguments[count] = (Word)descriptors[count];
    if (readOnly) {
      mprotect(buffer.pages, buffer.length, PROT_READ);
    } else {
      buffers[writableCount] = buffer;
      bytes[writableCount++] = length;
    }
  }

  blockCount = runtimeCopies = 0;
  payloads[function](THIRTY_TWO(arguments, 0), THIRTY_TWO(arguments, 32),
                     THIRTY_TWO(arguments, 64), THIRTY_TWO(arguments, 96));

  for (int i = 0; i < writableCount; ++i) {
    put(out, hasCleanMargins(buffers[i], bytes[i]));
    fwrite(buffers[i].start, 1, bytes[i], out);
  }
  Word *result = returned, *starts[MaxArguments];
  for (Word i = 0; i < resultCount; ++i) {
    Word rank = resultTypes[2 * i], size = resultTypes[2 * i + 1];
    fwrite(result + 3, sizeof(Word), rank, out);
    // Results have the identity layout.
    fwrite((char *)result[1], size, countElements(result, rank), out);
    starts[i] = (Word *)result[0];
    result += 3 + 2 * rank;
  }
  Word temporaries = blockCount, leaks = 0;
  for (Word i = 0; i < resultCount; ++i)
    temporaries -= release(starts[i]);
  for (int i = 0; i < blockCount; ++i)
    leaks += blocks[i].isLive;
  put(out, temporaries);
  put(out, leaks);
  put(out, runtimeCopies);
}

int main(void) {
  Word length;
  while (fread(&length, sizeof length, 1, stdin) == 1) {
    Word *job = malloc(length);
    if (fread(job, length, 1, stdin) != 1)
      return BadJob;
    if (fork() == 0) {
      setrlimit(RLIMIT_CPU, &(struct rlimit){Seconds, Seconds + 1});
      char *report;
      size_t size;
      FILE *out = open_memstream(&report, &size);
      for (int placement = 0; placement < PlacementCount; ++placement)
        run(job, placement, out);
      fclose(out);
      put(stdout, size);
      fwrite(report, 1, size, stdout);
      fflush(stdout);
      _exit(0);
    }
    int status;
    wait(&status);
    if (status)
      put(stdout, -status);
    fflush(stdout);
    free(job);
  }
  return 0;
}
