#include "launcher.h"

int main(int count, char **arguments) {
  if (count < 2) refuse("usage", "watch | run | receive | lend | borrow | alone | reach | dial | probe");
  struct words words = {arguments + 1};
  const char *mode = word(&words);
  if (is(mode, "watch")) return watch(&words);
  if (is(mode, "run")) return run(&words);
  if (is(mode, "receive")) return receive(&words);
  if (is(mode, "lend")) return lend(&words);
  if (is(mode, "borrow")) return borrow(&words);
  if (is(mode, "alone")) return alone(&words);
  if (is(mode, "reach")) return reach(&words);
  if (is(mode, "dial")) return dial(&words);
  if (is(mode, "probe")) return probe();
  refuse("unknown mode", mode);
}
