// What the programs need of MLIR's runner library, which valgrind takes long to load.
#include <stdio.h>
#include <string.h>

struct View { char *base, *data; long offset, sizes_then_strides[]; };
struct Unranked { long rank; struct View *view; };

static void copy(long size, long rank, long axis, long *source, long *target, char *from, char *to) {
  if (axis == rank) {
    memcpy(to, from, size);
    return;
  }
  for (long i = 0; i < source[axis]; i++)
    copy(size, rank, axis + 1, source, target,
         from + i * size * source[rank + axis], to + i * size * target[rank + axis]);
}

void memrefCopy(long size, struct Unranked *from, struct Unranked *to) {
  struct View *source = from->view, *target = to->view;
  copy(size, from->rank, 0, source->sizes_then_strides, target->sizes_then_strides,
       source->data + source->offset * size, target->data + target->offset * size);
}

void printI64(long x) { printf("%ld", x); }
void printU64(unsigned long x) { printf("%lu", x); }
void printF32(float x) { printf("%g", x); }
void printF64(double x) { printf("%g", x); }
void printString(const char *text) { fputs(text, stdout); }
void printOpen(void) { fputs("( ", stdout); }
void printClose(void) { fputs(" )", stdout); }
void printComma(void) { fputs(", ", stdout); }
void printNewline(void) { fputs("\n", stdout); }

void set_up_main(void);

int main(void) {
  set_up_main();
  return 0;
}
